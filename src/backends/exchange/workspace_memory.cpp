#include "backends/exchange/workspace_memory.hpp"

#include <cstring>

#include "backends/exchange/direct/direct.hpp"
#include "runtime/hooks.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

namespace dtfft::detail {
namespace {

/// Below this, asking what is free would take longer than the rest of the plan.
constexpr Index checked_workspace = Index{16} << 20;

/// Throws unless the node has the memory for what each of its ranks asks.
void check_node_has(const Communicators& ranks, Index bytes) {
  const Device device = ranks.map.device;
  const Index needed = device == Device::cpu ? ranks.node.sum(bytes) : bytes;
  ranks.all.together([&] {
    if (const Index room = needed < checked_workspace ? needed : available_bytes(device); needed > room) {
      fail(ErrorCode::out_of_memory,
           "the workspace needs {0} bytes ({1}) on the {2} of rank {3}, but {4} bytes are available. Use more {2}s.",
           needed, bytes_text(static_cast<double>(needed)), device == Device::cpu ? "node" : "GPU", ranks.all.rank(),
           room);
    }
  });
}

WorkspaceMemory private_workspace(Device device, Index bytes) {
  const auto memory = std::make_shared<Memory>(allocate(device, bytes));
  if (device == Device::cpu && bytes > 0) {
    std::memset(memory->get(), 0, bytes);  // Pages are taken now, near this rank, and not in the first execution.
  }
  return {.own = memory->get(), .owner = memory};
}

}  // namespace

WorkspaceMemory make_workspace_memory(const Communicators& ranks, Index bytes, bool is_mapped) {
  check_node_has(ranks, bytes);
  if (is_mapped) {
    ranks.all.together([] { fault_point("allocating a shared window", ErrorCode::out_of_memory); });
    return ranks.map.device == Device::cuda ? map_gpu_workspaces(ranks, bytes) : map_host_workspaces(ranks, bytes);
  }
  WorkspaceMemory memory;
  ranks.all.together([&] { memory = private_workspace(ranks.map.device, bytes); });
  return memory;
}

}  // namespace dtfft::detail
