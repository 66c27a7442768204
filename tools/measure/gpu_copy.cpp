// copy_bytes() waits for the device each time, which would count as part of a small field's pass.
#include <cuda_runtime_api.h>

#include <dtfft/error.hpp>

#include "measure/field_copy.hpp"

namespace dtfft::cli {
namespace {

void check_copy(cudaError_t status) {
  if (status != cudaSuccess) {
    throw Error(ErrorCode::gpu, std::string("copying a field failed: ") + cudaGetErrorString(status));
  }
}

}  // namespace

void start_copy_on_gpu(void* to, const void* from, Index bytes) {
  check_copy(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice));
}

void wait_for_copies_on_gpu() { check_copy(cudaStreamSynchronize(nullptr)); }

}  // namespace dtfft::cli
