#pragma once

#include <functional>
#include <string_view>

namespace dtfft::test {

/// Asked at each MPI_Isend, MPI_Irecv and MPI_Ialltoallv, which fail if it says so, at each MPI_Testsome, which then
/// finds nothing, and at each MPI_Comm_free, which then waits for all ranks.
inline std::function<bool(std::string_view call)> mpi_misbehaves;

}  // namespace dtfft::test
