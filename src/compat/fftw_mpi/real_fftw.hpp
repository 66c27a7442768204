#pragma once

#include <string_view>

#include "compat/fftw_mpi/request.hpp"

// The real FFTW and FFTW-MPI, whose functions this library hides by having their names.
namespace dtfft::fftw_mpi {

/// "fftw" or "fftwf".
std::string_view prefix_of(Precision precision);

/// The hidden function, such as fftwf_execute for "execute". It is null if its library is not loaded.
void* find_real(Precision precision, std::string_view name);

/// The same for a function that must be there, since the program has a plan of FFTW's.
void* require_real(Precision precision, std::string_view name);

/// Calls such a function. The arguments have the types of its parameters, but any pointer will do for another.
template <class Result = void, class... Parameters>
Result call(void* function, Parameters... arguments) {
  return reinterpret_cast<Result (*)(Parameters...)>(function)(arguments...);
}

/// The plan that the real FFTW-MPI makes, which must be loaded. Collective.
void* plan_with_real(const Request& request);

/// Whether the program's fftw_execute and fftw_destroy_plan are this library's. FFTW's own would crash on its plans.
bool plans_come_back(Precision precision);

/// Called whenever a plan is passed on to FFTW's fftw_execute or fftw_destroy_plan.
void count_passed_call();

/// What the program last gave to fftw_plan_with_nthreads.
int planner_threads(Precision precision);

}  // namespace dtfft::fftw_mpi
