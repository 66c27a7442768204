#include "bindings/c/boundary.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <new>
#include <utility>

#include "runtime/mpi/integer_handles.hpp"
#include "runtime/mpi/together.hpp"

namespace dtfft::detail::c_api {
namespace {

thread_local std::string latest_message;
thread_local std::string latest_text;

}  // namespace

int record_error() noexcept {
  try {
    const Error error = current_error();
    latest_message = error.what();
    return static_cast<int>(error.code());
  } catch (const std::bad_alloc&) {
    latest_message = "no memory.";  // Short enough to need none.
    return DTFFT_ERROR_OUT_OF_MEMORY;
  }
}

void bad_argument(const std::string& message) { throw Error(ErrorCode::invalid_argument, message); }

AnyPlan& plan_of(dtfft_plan plan) {
  if (plan == nullptr) {
    bad_argument("the plan is null: it was never created, or it has been destroyed.");
  }
  return *plan;
}

const Options& options_or_defaults(dtfft_options options) {
  static const Options defaults;
  return options == nullptr ? defaults : *options;
}

void check_enum(int value, int last, const char* type) {
  if (value < 0 || value > last) {
    bad_argument(std::to_string(value) + " is not a " + type + ", whose values are 0 to " + std::to_string(last) + ".");
  }
}

Space space_of(dtfft_space space) {
  check_enum(space, DTFFT_PHYSICAL_Z_PENCIL, "dtfft_space");
  return static_cast<Space>(space);
}

Dims dims_of(int ndims, const int64_t* dims) {
  constexpr int most_axes = 3;
  constexpr int most_reported = 1 << 16;
  if (dims == nullptr || ndims < 0) {
    return {};
  }
  // With a wrong `ndims`, the array may be shorter than it says.
  return ndims <= most_axes ? Dims(dims, dims + ndims) : Dims(std::min(ndims, most_reported), 1);
}

void store_dims(const Dims& dims, int64_t* three) {
  for (std::size_t axis = 0; axis < 3; ++axis) {
    three[axis] = axis < dims.size() ? dims[axis] : 1;
  }
}

MPI_Comm from_fortran(int comm) noexcept {
  int initialized = 0;
  int finalized = 0;
  MPI_Initialized(&initialized);
  MPI_Finalized(&finalized);
  MPI_Comm converted = initialized != 0 && finalized == 0 ? detail::comm_from_integer(comm) : MPI_COMM_NULL;
  return converted == MPI_Comm{} ? MPI_COMM_NULL : converted;  // Open MPI gives a null pointer for an unknown handle.
}

void give_text(std::string value, const char** text) {
  const char*& result = need(text, "text");
  latest_text = std::move(value);
  result = latest_text.c_str();
}

void give_profile(const std::vector<StepTime>& steps, const char** text) {
  std::string lines;
  for (const StepTime& step : steps) {
    lines += fmt::format("{:.3e} {}\n", step.seconds, step.name);
  }
  give_text(std::move(lines), text);
}

}  // namespace dtfft::detail::c_api

const char* dtfft_last_error() { return dtfft::detail::c_api::latest_message.c_str(); }

const char* dtfft_error_name(int code) {
  static constexpr std::array names{"DTFFT_SUCCESS",
                                    "DTFFT_ERROR_INVALID_ARGUMENT",
                                    "DTFFT_ERROR_UNSUPPORTED",
                                    "DTFFT_ERROR_MISMATCH",
                                    "DTFFT_ERROR_OUT_OF_MEMORY",
                                    "DTFFT_ERROR_INVALID_STATE",
                                    "DTFFT_ERROR_MPI",
                                    "DTFFT_ERROR_GPU",
                                    "DTFFT_ERROR_IO",
                                    "DTFFT_ERROR_INTERNAL",
                                    "DTFFT_ERROR_INTERRUPTED"};
  return code >= 0 && code < std::ssize(names) ? names[code] : "not a dtfft error code";
}
