#pragma once

#include <nvrtc.h>

#include <utility>

#include "runtime/host/shared_library.hpp"

namespace dtfft::detail {

LibraryFile nvrtc_file();

/// NVRTC's functions.
struct NvrtcCalls {
  NvrtcCalls();

  SharedLibrary library{nvrtc_file()};
  decltype(&nvrtcVersion) get_version = library.symbol("nvrtcVersion");
  decltype(&nvrtcGetErrorString) error_text = library.symbol("nvrtcGetErrorString");
  decltype(&nvrtcGetNumSupportedArchs) count_capabilities = library.symbol("nvrtcGetNumSupportedArchs");
  decltype(&nvrtcGetSupportedArchs) get_capabilities = library.symbol("nvrtcGetSupportedArchs");
  decltype(&nvrtcCreateProgram) create = library.symbol("nvrtcCreateProgram");
  decltype(&nvrtcDestroyProgram) destroy = library.symbol("nvrtcDestroyProgram");
  decltype(&nvrtcCompileProgram) compile = library.symbol("nvrtcCompileProgram");
  decltype(&nvrtcGetProgramLogSize) log_size = library.symbol("nvrtcGetProgramLogSize");
  decltype(&nvrtcGetProgramLog) get_log = library.symbol("nvrtcGetProgramLog");
  decltype(&nvrtcGetPTXSize) ptx_size = library.symbol("nvrtcGetPTXSize");
  decltype(&nvrtcGetPTX) get_ptx = library.symbol("nvrtcGetPTX");
  decltype(&nvrtcGetCUBINSize) cubin_size = library.symbol("nvrtcGetCUBINSize");
  decltype(&nvrtcGetCUBIN) get_cubin = library.symbol("nvrtcGetCUBIN");
  decltype(&nvrtcGetLTOIRSize) lto_ir_size = library.symbol("nvrtcGetLTOIRSize");
  decltype(&nvrtcGetLTOIR) get_lto_ir = library.symbol("nvrtcGetLTOIR");

  std::pair<int, int> version;  ///< The major and the minor number.
};

/// The first call loads NVRTC, and throws if it is missing or too old.
const NvrtcCalls& nvrtc_calls();

}  // namespace dtfft::detail
