#pragma once

#include <mpi.h>

#include <cstddef>
#include <dtfft/types.hpp>
#include <optional>
#include <span>

// How FFTW-MPI divides an array among the ranks.
namespace dtfft::fftw_mpi {

/// A rank's place in a communicator.
struct Place {
  int rank = 0;
  int ranks = 1;
};

Place place_in(MPI_Comm comm);

/// Collective.
bool on_all_ranks(MPI_Comm comm, bool holds);

/// A rank's part of one axis. An empty one starts at 0.
struct Slab {
  Index start = 0;
  Index count = 0;
};

/// The length of all slabs but the last, where `given` is 0 for FFTW's default.
Index block_of(Index length, Index given, int ranks);

Slab slab_of(Index length, Index block, Place place);

/// What the calls fftw_mpi_local_size* return.
struct LocalSize {
  Index elements = 0;  ///< To allocate.
  Slab first;          ///< Of n0.
  Slab second;         ///< Of n1, in a transposed array.
};

/// The answer of fftw_mpi_local_size_many, or with a `second_block` of fftw_mpi_local_size_many_transposed. It has
/// room for FFTW's intermediate steps too, since programs derive their own sizes from it.
LocalSize local_size(std::span<const std::ptrdiff_t> n, Index howmany, Index first_block,
                     std::optional<Index> second_block, Place place);

}  // namespace dtfft::fftw_mpi
