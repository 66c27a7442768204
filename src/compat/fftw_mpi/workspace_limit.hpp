#pragma once

#include "compat/fftw_mpi/recipe.hpp"

// A program for FFTW-MPI was sized for FFTW's memory, so by default a workspace may take 0.3 times the largest rank's
// array. A small problem gets 4 MiB for each rank or 16 MiB in all, whichever is more. A rank with few planes gets
// three planes, up to 64 MiB. The plans of a communicator share one workspace, but under MPI_THREAD_MULTIPLE each has
// its own.
namespace dtfft::fftw_mpi {

/// Whether the environment says how much workspace a plan may take.
bool user_limits_workspace();

/// The `max_workspace` that the environment gives, or else about what FFTW would take.
Index workspace_limit_for(const Recipe& recipe, int ranks);

}  // namespace dtfft::fftw_mpi
