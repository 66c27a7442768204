#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/function.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>
#include <unistd.h>

#include <cstdint>
#include <dtfft/dtfft.hpp>
#include <mutex>

#include "runtime/mpi/integer_handles.hpp"

// pydtfft._core hands the public C++ API to the Python package, which alone calls it. Axes are x first here, a
// communicator is its Fortran handle, and a buffer is its address. pydtfft/_core.pyi lists all that it has.
// NumPy's order of the axes, the array libraries and the gradients all lie above this module, in Python.
namespace dtfft::python {

namespace nb = nanobind;

using Address = std::uintptr_t;
using WithoutGil = nb::call_guard<nb::gil_scoped_release>;

inline void* pointer(Address address) { return reinterpret_cast<void*>(address); }

template <class Work>
auto without_gil(const Work& work) {
  const nb::gil_scoped_release released;
  return work();
}

/// A plan that Python's threads share. It is destroyed with the GIL.
struct SharedPlan {
  explicit SharedPlan(AnyPlan made) : plan(std::move(made)) {}
  SharedPlan(const SharedPlan&) = delete;
  SharedPlan& operator=(const SharedPlan&) = delete;
  ~SharedPlan();

  AnyPlan plan;
  std::mutex turn;           ///< Other threads run while the plan does.
  bool has_new_work = true;  ///< On its stream, since XLA last waited for that. `turn` guards it.
  pid_t process = getpid();

  // The GIL guards these two.
  std::uint64_t collective_calls = 0;  ///< Those that this rank has taken part in, whatever their outcome.
  nb::object started = nb::none();     ///< The package's record of the started operation, until it has waited.
};

/// Wraps a Python function, or none. Either way it runs Python's signal handlers, so that Ctrl-C stops a measurement.
Progress progress_of(const std::optional<Progress>& function);

nb::dict dict_of(const Report& report);

void bind_plans(nb::module_& module);
void bind_reports(nb::module_& module);
void bind_files(nb::module_& module);
void bind_xla(nb::module_& module);

}  // namespace dtfft::python
