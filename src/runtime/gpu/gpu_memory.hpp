#pragma once

#include <string_view>

namespace dtfft::detail {

/// What CUDA says about a pointer, and about the current GPU.
struct PointerFacts {
  bool is_host_memory = false;
  int owner = -1;                  ///< The GPU that holds it, if that is not the current one.
  bool is_mapped = true;           ///< Whether the current GPU has an address for it.
  bool gpu_shares_memory = false;  ///< Whether the current GPU uses the host's page tables, as on Grace Hopper.
};

/// Throws unless a kernel on the current GPU can use a pointer. `name` is that of the argument, such as "input".
void check_gpu_reaches(const PointerFacts& pointer, std::string_view name);

}  // namespace dtfft::detail
