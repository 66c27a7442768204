#include "compat/fftw_mpi/real_fftw.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <array>
#include <string>

#include "compat/fftw_mpi/messages.hpp"

namespace dtfft::fftw_mpi {
namespace {

thread_local unsigned passed_calls = 0;

std::string symbol_for(Precision precision, std::string_view name) {
  return fmt::format("{}_{}", prefix_of(precision), name);
}

/// A symbol of a library that is loaded for one plug-in alone, such as a module of Python. `part` is as in "_mpi".
void* find_in_library(Precision precision, std::string_view part, const std::string& symbol) {
  const std::string soname = fmt::format("libfftw3{}{}.so.3", precision == Precision::float32 ? "f" : "", part);
  void* library = dlopen(soname.c_str(), RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
  if (library == nullptr) {
    return nullptr;
  }
  void* address = dlsym(library, symbol.c_str());
  dlclose(library);
  return address;
}

/// Gives a serial plan to the functions that the program finds, and sees whether they pass it on. Their addresses
/// would not tell, since a program that takes the address of a function may get a stub of its own.
template <class Complex, class SerialPlan>
bool serial_plan_comes_back(Precision precision, SerialPlan (*plan_1d)(int, Complex*, Complex*, int, unsigned)) {
  std::array<Complex, 1> point{};
  const SerialPlan plan = plan_1d(1, point.data(), point.data(), FFTW_FORWARD, FFTW_ESTIMATE);
  const unsigned before = passed_calls;
  for (const std::string_view name : {"execute", "destroy_plan"}) {
    call(dlsym(RTLD_DEFAULT, symbol_for(precision, name).c_str()), plan);
  }
  return passed_calls == before + 2;
}

}  // namespace

std::string_view prefix_of(Precision precision) { return precision == Precision::float32 ? "fftwf" : "fftw"; }

void* find_real(Precision precision, std::string_view name) {
  const std::string symbol = symbol_for(precision, name);
  if (void* next = dlsym(RTLD_NEXT, symbol.c_str())) {
    return next;
  }
  return find_in_library(precision, name.starts_with("mpi_") ? "_mpi" : "", symbol);
}

void* require_real(Precision precision, std::string_view name) {
  void* address = find_real(precision, name);
  if (address == nullptr) {
    give_up(fmt::format("{} was given a plan that is not dtfft's, but FFTW's own function is not loaded.",
                        symbol_for(precision, name)));
  }
  return address;
}

void* plan_with_real(const Request& r) {
  const auto rank = static_cast<int>(r.n.size());
  const auto plan_many = [&](std::string_view name, auto... last) {
    return call<void*>(require_real(r.precision, name), rank, r.n.data(), r.howmany, r.input_block, r.output_block,
                       r.in, r.out, r.comm, last...);
  };
  switch (r.family) {
    case Family::dft:
      return plan_many("mpi_plan_many_dft", r.sign, r.flags);
    case Family::r2c:
      return plan_many("mpi_plan_many_dft_r2c", r.flags);
    case Family::c2r:
      return plan_many("mpi_plan_many_dft_c2r", r.flags);
    case Family::r2r:
      return plan_many("mpi_plan_many_r2r", r.kinds.data(), r.flags);
    case Family::transpose:
      break;
  }
  return call<void*>(require_real(r.precision, "mpi_plan_many_transpose"), r.n[0], r.n[1], r.howmany, r.input_block,
                     r.output_block, r.in, r.out, r.comm, r.flags);
}

bool plans_come_back(Precision precision) {
  if (precision == Precision::float32) {
    static const bool single_plans_do = serial_plan_comes_back(precision, fftwf_plan_dft_1d);
    return single_plans_do;
  }
  static const bool double_plans_do = serial_plan_comes_back(precision, fftw_plan_dft_1d);
  return double_plans_do;
}

void count_passed_call() { ++passed_calls; }

// Asking works in every link order, which hiding fftw_plan_with_nthreads would not.
int planner_threads(Precision precision) {
  void* address = dlsym(RTLD_DEFAULT, symbol_for(precision, "planner_nthreads").c_str());
  return address == nullptr ? 1 : call<int>(address);
}

}  // namespace dtfft::fftw_mpi
