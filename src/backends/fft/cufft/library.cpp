#include "backends/fft/cufft/library.hpp"

#include <cuda_runtime_api.h>
#include <cufft.h>
#include <fmt/core.h>
#include <nvrtc.h>

#include "backends/device/gpu_binding.hpp"
#include "backends/fft/cufft/bound_call.hpp"

namespace dtfft::detail {

std::unique_ptr<BoundStage> bind_cufft_stage(const Stage& stage, const StageResources& resources) {
  return bind_cufft_call(stage, compiler_for(resources), resources.tables);
}

std::vector<Component> gpu_libraries() {
  int cufft = 0;
  int major = 0;
  int minor = 0;
  cufftGetVersion(&cufft);
  nvrtcVersion(&major, &minor);
  return {{"CUDA", true, fmt::format("{}.{}", CUDART_VERSION / 1000, CUDART_VERSION / 10 % 100)},
          {"cuFFT", true, fmt::format("{}.{}.{}", cufft / 1000, cufft / 100 % 10, cufft % 100)},
          {"NVRTC", true, fmt::format("{}.{}", major, minor)}};
}

}  // namespace dtfft::detail
