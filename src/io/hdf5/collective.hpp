#pragma once

#include <string>

#include "io/hdf5/library.hpp"
#include "runtime/mpi/communicator.hpp"

// Writing through MPI-IO, which only a parallel HDF5 can do.
namespace dtfft::detail {

bool hdf5_is_parallel();

/// Opens a file on all ranks for writing, if HDF5 is parallel. Collective, and so is closing the file.
Handle open_collectively(const Communicator& comm, const std::string& path);

}  // namespace dtfft::detail
