#include "backends/fft/cufft/library.hpp"

#include <cuda_runtime_api.h>
#include <fmt/format.h>

#include "backends/device/gpu_binding.hpp"
#include "backends/fft/cufft/bound_call.hpp"
#include "backends/fft/cufft/library_calls.hpp"
#include "kernels/compile/nvrtc_calls.hpp"

namespace dtfft::detail {
namespace {

std::string cufft_version_text() {
  int version = 0;
  cufft_calls().get_version(&version);
  return fmt::format("{}.{}.{}", version / 1000, version / 100 % 10, version % 100);
}

std::string nvrtc_version_text() {
  const auto [major, minor] = nvrtc_calls().version;
  return fmt::format("{}.{}", major, minor);
}

}  // namespace

void load_cufft_library() { cufft_calls(); }

std::unique_ptr<BoundStage> bind_cufft_stage(const Stage& stage, const StageResources& resources) {
  return bind_cufft_call(stage, compiler_for(resources), resources.tables);
}

std::vector<Component> gpu_libraries() {
  return {{"CUDA", true, fmt::format("{}.{}", CUDART_VERSION / 1000, CUDART_VERSION / 10 % 100)},
          cufft_file().describe(cufft_version_text),
          nvrtc_file().describe(nvrtc_version_text)};
}

}  // namespace dtfft::detail
