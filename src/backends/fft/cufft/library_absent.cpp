#include "backends/fft/cufft/library.hpp"
#include "support/fail.hpp"

namespace dtfft::detail {

void load_cufft_library() {}

std::unique_ptr<BoundStage> bind_cufft_stage(const Stage& /*stage*/, const StageResources& /*resources*/) {
  fail(ErrorCode::unsupported, "{}.", why_no_gpu());
}

std::vector<Component> gpu_libraries() { return {{"CUDA", false, "not in this build"}}; }

}  // namespace dtfft::detail
