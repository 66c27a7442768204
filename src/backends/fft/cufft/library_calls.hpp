#pragma once

#include <cufftXt.h>

#include <cstddef>

#include "runtime/host/shared_library.hpp"

namespace dtfft::detail {

LibraryFile cufft_file();

/// cuFFT's functions.
struct CufftCalls {
  /// Declared here, since older headers lack it.
  using SetCallback = cufftResult(cufftHandle plan, const char* name, const void* code, std::size_t code_bytes,
                                  cufftXtCallbackType type, void** caller_info);

  SharedLibrary library{cufft_file()};
  decltype(&cufftGetVersion) get_version = library.symbol("cufftGetVersion");
  decltype(&cufftCreate) create = library.symbol("cufftCreate");
  decltype(&cufftDestroy) destroy = library.symbol("cufftDestroy");
  decltype(&cufftSetAutoAllocation) set_auto_allocation = library.symbol("cufftSetAutoAllocation");
  decltype(&cufftMakePlanMany64) make_plan = library.symbol("cufftMakePlanMany64");
  decltype(&cufftSetStream) set_stream = library.symbol("cufftSetStream");
  decltype(&cufftSetWorkArea) set_work_area = library.symbol("cufftSetWorkArea");
  decltype(&cufftXtExec) execute = library.symbol("cufftXtExec");

  /// Null before CUDA 12.6 Update 2. CUDA 12 has a function with other parameters under the plain name.
  SetCallback* set_callback =
      library.optional_symbol(CUFFT_VER_MAJOR < 12 ? "__cufftXtSetJITCallback_12_7" : "cufftXtSetJITCallback");
};

/// The first call loads cuFFT, and throws if it is missing or too old.
const CufftCalls& cufft_calls();

/// Whether the process is ending, and cuFFT may have destroyed its own state. A plan with static storage that is older
/// than the loading ends later than that.
bool has_cufft_ended();

}  // namespace dtfft::detail
