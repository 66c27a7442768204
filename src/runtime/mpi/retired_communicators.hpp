#pragma once

#include <mpi.h>

#include <dtfft/types.hpp>

// Where MPI_Comm_free waits for the other ranks, no destructor may call it. A communicator is retired instead, and is
// freed when its ranks next make one together. MPI_Finalize frees the last ones.
namespace dtfft::detail {

/// A number above 0 that these ranks give to no other communicator. Collective.
Index number_for_retiring(MPI_Comm comm);

void retire_communicator(MPI_Comm comm, Index number) noexcept;

/// Frees the communicators that have the same ranks as `comm`, and that all of them have retired. Collective.
void free_retired_communicators(MPI_Comm comm);

}  // namespace dtfft::detail
