#include "runtime/gpu/gpu.hpp"

namespace dtfft::detail {

const std::string& why_no_gpu() {
  static const std::string reason = "dtfft was built without CUDA";
  return reason;
}

const Cuda* cuda_if_built() noexcept { return nullptr; }

}  // namespace dtfft::detail
