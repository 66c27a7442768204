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

#include <cstdint>
#include <dtfft/dtfft.hpp>
#include <mutex>

// pydtfft._core hands the public C++ API to the Python package, which alone calls it. Axes are x first here, a
// communicator is its Fortran handle, and a buffer is its address. pydtfft/_core.pyi lists all that it has.
namespace dtfft::python {

namespace nb = nanobind;

using Address = std::uintptr_t;
using WithoutGil = nb::call_guard<nb::gil_scoped_release>;

inline void* pointer(Address address) { return reinterpret_cast<void*>(address); }

/// Python's threads run while a plan does, so they take turns here.
struct SharedPlan {
  AnyPlan plan;
  std::mutex turn{};
};

/// Wraps a Python function. An exception in it is printed, since it could not be raised on the other ranks.
Progress progress_of(const Progress& function);

nb::dict dict_of(const Report& report);

void bind_plans(nb::module_& module);
void bind_reports(nb::module_& module);
void bind_files(nb::module_& module);

}  // namespace dtfft::python
