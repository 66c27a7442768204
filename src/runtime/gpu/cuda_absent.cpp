#include "runtime/gpu/capture_mode.hpp"
#include "runtime/gpu/gpu.hpp"

namespace dtfft::detail {

const std::string& why_no_gpu() {
  static const std::string reason = "dtfft was built without CUDA";
  return reason;
}

const Cuda* cuda_if_built() noexcept { return nullptr; }

void despite_captures(const std::function<void()>& work) { work(); }

}  // namespace dtfft::detail
