#include "runtime/gpu/gpu_memory.hpp"

#include "support/fail.hpp"

namespace dtfft::detail {

void check_gpu_reaches(const PointerFacts& pointer, std::string_view name) {
  if (pointer.is_host_memory && !pointer.gpu_shares_memory) {
    refuse("the {} is a host pointer, but a plan with device=cuda takes device memory.", name);
  }
  if (pointer.owner >= 0 && !pointer.is_mapped) {
    refuse("the {} lies on GPU {}, which the plan's GPU cannot access. Select the GPU before you allocate and plan.",
           name, pointer.owner);
  }
}

}  // namespace dtfft::detail
