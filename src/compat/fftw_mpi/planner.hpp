#pragma once

#include "compat/fftw_mpi/request.hpp"

namespace dtfft::fftw_mpi {

/// The fftw_plan for a request: dtfft's if it can be, or else the real FFTW-MPI's, or else null. Collective.
void* make_plan(const Request& request);

}  // namespace dtfft::fftw_mpi
