#include "runtime/gpu/gpu_profile.hpp"

#include "support/fail.hpp"
#include "support/text.hpp"

namespace dtfft::detail {

GpuProfile named_gpu(std::string_view name) {
  const auto profile = [](int capability, int multiprocessors, int shared_kib, Index l2_mib) {
    return GpuProfile{.capability = capability,
                      .multiprocessors = multiprocessors,
                      .shared_bytes = shared_kib << 10,
                      .reserved_shared_bytes = capability >= 80 ? 1024 : 0,
                      .l2_bytes = l2_mib << 20};
  };
  const std::string folded = canonical_text(name);
  if (folded == "v100") {
    return profile(70, 80, 96, 6);
  }
  if (folded == "a100") {
    return profile(80, 108, 164, 40);
  }
  if (folded == "h100" || folded == "h200") {
    return profile(90, 132, 228, 50);
  }
  refuse("GPU '{}' is unknown. Use v100, a100, h100 or h200.", name);
}

}  // namespace dtfft::detail
