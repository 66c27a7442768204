#include "backends/device/gpu_binding.hpp"
#include "support/fail.hpp"

namespace dtfft::detail {

void load_compiler() {}

std::unique_ptr<BoundStage> bind_on_gpu(const Stage& /*stage*/, const StageResources& /*resources*/) {
  fail(ErrorCode::unsupported, "{}.", why_no_gpu());
}

}  // namespace dtfft::detail
