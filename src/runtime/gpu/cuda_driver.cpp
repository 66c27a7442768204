#include "runtime/gpu/cuda_driver.hpp"

#include <dlfcn.h>

#include "runtime/gpu/gpu.hpp"
#include "support/fail.hpp"

namespace dtfft::detail {

// The runtime's own call for this has another name before CUDA 12.5, which CUDA 13 deprecates.
void* find_in_driver(const char* name) {
  constexpr int version = 12000;
  static void* const driver = dlopen("libcuda.so.1", RTLD_NOW);
  void* const look_up = driver == nullptr ? nullptr : dlsym(driver, "cuGetProcAddress_v2");
  void* found = nullptr;
  if (look_up != nullptr) {
    reinterpret_cast<decltype(&cuGetProcAddress)>(look_up)(name, &found, version, CU_GET_PROC_ADDRESS_DEFAULT, nullptr);
  }
  if (found == nullptr) {
    fail(ErrorCode::gpu, "libcuda.so.1 is missing or lacks {}. Install a driver for CUDA 12.0 or later.", name);
  }
  return found;
}

void check_driver(CUresult status, const char* call) {
  if (status != CUDA_SUCCESS) {
    const char* text = nullptr;
    DriverCall<decltype(cuGetErrorString)>("cuGetErrorString").unchecked(status, &text);
    fail(status == CUDA_ERROR_OUT_OF_MEMORY ? ErrorCode::out_of_memory : ErrorCode::gpu, "{} failed: {}.", call,
         text == nullptr ? "an unknown error" : text);
  }
}

void ensure_context(int gpu) {
  static const DriverCall<decltype(cuCtxGetCurrent)> current_context("cuCtxGetCurrent");
  CUcontext context = nullptr;
  current_context(&context);
  if (context == nullptr) {
    cuda().set_device(gpu);
  }
}

}  // namespace dtfft::detail
