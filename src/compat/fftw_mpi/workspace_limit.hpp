#pragma once

#include "compat/fftw_mpi/recipe.hpp"

namespace dtfft::fftw_mpi {

/// Whether the environment says how much workspace a plan may take.
bool user_limits_workspace();

/// The `max_workspace` that the environment gives, or else about what FFTW would take.
Index workspace_limit_for(const Recipe& recipe, int ranks);

}  // namespace dtfft::fftw_mpi
