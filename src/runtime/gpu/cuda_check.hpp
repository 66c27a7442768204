#pragma once

#include <cuda_runtime_api.h>

#include "support/fail.hpp"

namespace dtfft::detail {

/// Throws if a CUDA runtime call failed.
inline void check_cuda(cudaError_t status, const char* call) {
  if (status != cudaSuccess) {
    static_cast<void>(cudaGetLastError());  // The caller's next check must not find our error.
    fail(status == cudaErrorMemoryAllocation ? ErrorCode::out_of_memory : ErrorCode::gpu, "{} failed: {}.", call,
         cudaGetErrorString(status));
  }
}

}  // namespace dtfft::detail
