#pragma once

#include <dtfft/dtfft.h>

#include <dtfft/any_plan.hpp>
#include <dtfft/error.hpp>
#include <memory>
#include <string>
#include <vector>

// What the files of the C API share: its handles, and the way from C arguments to C++ and from exceptions to codes.

struct dtfft_options_s : dtfft::Options {};

struct dtfft_plan_s : dtfft::AnyPlan {
  using AnyPlan::AnyPlan;

  /// It owns nothing. Formulas learn from it that this handle is gone.
  std::shared_ptr<dtfft_plan_s> lifetime{this, [](dtfft_plan_s* /*owned by the caller*/) {}};
};

namespace dtfft::detail::c_api {

/// Keeps the message of the exception being handled for dtfft_last_error(), and returns its code.
int record_error() noexcept;

template <class Work>
int guarded(const Work& work) noexcept {
  try {
    work();
    return DTFFT_SUCCESS;
  } catch (...) {
    return record_error();
  }
}

[[noreturn]] void bad_argument(const std::string& message);

template <class T>
T& need(T* pointer, const char* name) {
  if (pointer == nullptr) {
    bad_argument(std::string("the argument '") + name + "' is null.");
  }
  return *pointer;
}

/// Runs this rank's checks of a collective call. If they throw, `refuse` stands in for the call, which fails on all.
template <class Check>
void check_or_refuse(AnyPlan& plan, void (AnyPlan::*refuse)(const Error&), const Check& check) {
  try {
    check();
  } catch (const Error& cause) {
    (plan.*refuse)(cause);
  }
}

AnyPlan& plan_of(dtfft_plan plan);
const Options& options_or_defaults(dtfft_options options);

/// Refuses a value that is not from 0 to `last`.
void check_enum(int value, int last, const char* type);
Space space_of(dtfft_space space);

/// Does not throw for bad input: that would leave the other ranks of a collective call waiting. It gives sizes that
/// the call then refuses on all ranks.
Dims dims_of(int ndims, const int64_t* dims);

/// Fills three sizes, with 1 for a missing axis.
void store_dims(const Dims& dims, int64_t* three);

/// MPI_COMM_NULL unless MPI is running, since MPI would abort then.
MPI_Comm from_fortran(int comm) noexcept;

/// Hands out a text that lasts until this thread's next one.
void give_text(std::string value, const char** text);

/// The same with a line for each step.
void give_profile(const std::vector<StepTime>& steps, const char** text);

}  // namespace dtfft::detail::c_api
