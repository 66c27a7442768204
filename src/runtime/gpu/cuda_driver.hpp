#pragma once

#include <cuda.h>

// Calls to CUDA's driver. The library does not link it, so that it loads on a machine without one.
namespace dtfft::detail {

/// A function as CUDA 12.0 defines it. Throws if the driver lacks it.
void* find_in_driver(const char* name);

/// Throws if a call failed.
void check_driver(CUresult status, const char* call);

/// Unlike the runtime, the driver does not give a new thread a context by itself. This gives it that of `gpu`.
void ensure_context(int gpu);

/// One function of the driver. Calling it throws if it fails.
template <class Function>
struct DriverCall {
  explicit DriverCall(const char* symbol)
      : name(symbol), unchecked(reinterpret_cast<Function*>(find_in_driver(name))) {}

  template <class... Arguments>
  void operator()(Arguments... arguments) const {
    check_driver(unchecked(arguments...), name);
  }

  const char* name;
  Function* unchecked;
};

}  // namespace dtfft::detail
