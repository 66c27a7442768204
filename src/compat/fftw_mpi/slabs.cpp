#include "compat/fftw_mpi/slabs.hpp"

#include <algorithm>
#include <functional>
#include <numeric>

namespace dtfft::fftw_mpi {
namespace {

Index divided_up(Index whole, Index parts) { return (whole + parts - 1) / parts; }

}  // namespace

Place place_in(MPI_Comm comm) {
  Place place;
  MPI_Comm_rank(comm, &place.rank);
  MPI_Comm_size(comm, &place.ranks);
  return place;
}

bool on_all_ranks(MPI_Comm comm, bool holds) {
  MPI_Allreduce(MPI_IN_PLACE, &holds, 1, MPI_C_BOOL, MPI_LAND, comm);
  return holds;
}

Index block_of(Index length, Index given, int ranks) {
  return given == 0 ? divided_up(length, ranks) : std::min(given, length);
}

Slab slab_of(Index length, Index block, Place place) {
  const Index full = block_of(length, block, place.ranks);
  const Index start = place.rank * full;
  if (start >= length) {
    return {};
  }
  return {.start = start, .count = std::min(full, length - start)};
}

// The manual does not give these rules. They are what FFTW 3.3.10 answers, with which the tests compare them.
LocalSize local_size(std::span<const std::ptrdiff_t> n, Index howmany, Index first_block,
                     std::optional<Index> second_block, Place place) {
  if (n.empty() || howmany < 1) {
    return {.elements = howmany, .first = {}, .second = {}};
  }
  const Slab first = slab_of(n[0], first_block, place);
  if (n.size() == 1) {
    return {.elements = std::max<Index>(first.count, 1) * howmany, .first = first, .second = first};
  }
  if (second_block >= n[1]) {  // FFTW then leaves the array divided along n0.
    LocalSize size = local_size(n, howmany, first_block, std::nullopt, place);
    size.second = {.start = 0, .count = first.count > 0 ? n[1] : 0};
    return size;
  }

  const Slab second = slab_of(n[1], second_block.value_or(0), place);
  const Index row = std::accumulate(n.begin() + 2, n.end(), howmany, std::multiplies());
  const bool is_divided = block_of(n[0], first_block, place.ranks) < n[0];
  Index elements = std::max(howmany, first.count * n[1] * row);
  if (is_divided || second_block) {
    elements = std::max(elements, second.count * n[0] * row);
  }
  if (is_divided && !(second_block && n[1] == 1)) {
    // FFTW may also hold n0 or n1 whole, and divide all the other axes as if they were one.
    elements = std::max(elements, n[0] * slab_of(n[1] * row, 0, place).count);
    elements = std::max(elements, n[1] * slab_of(n[0] * row, 0, place).count);
  }
  return {.elements = divided_up(elements, howmany) * howmany, .first = first, .second = second};
}

}  // namespace dtfft::fftw_mpi
