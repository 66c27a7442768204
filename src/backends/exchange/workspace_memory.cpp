#include "backends/exchange/workspace_memory.hpp"

#include <algorithm>
#include <atomic>

#include "backends/exchange/direct/direct.hpp"
#include "runtime/hooks.hpp"
#include "runtime/host/node_memory.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

namespace dtfft::detail {
namespace {

/// Below this, asking what is free would take longer than the rest of the plan.
constexpr Index checked_workspace = Index{16} << 20;

std::atomic<Index>& untaken(bool is_mapped) {
  static std::atomic<Index> mapped = 0;
  static std::atomic<Index> own = 0;
  return is_mapped ? mapped : own;
}

/// Throws unless the node has the memory for what each of its ranks asks.
void check_node_has(const Communicators& ranks, Index bytes) {
  const Device device = ranks.map.device;
  const Index needed = device == Device::cpu ? ranks.node.sum(bytes) : bytes;
  const Index promised = device == Device::cpu ? ranks.node.sum(untaken(true) + untaken(false)) : 0;
  ranks.all.together([&] {
    const Index room = needed < checked_workspace ? needed : std::max<Index>(available_bytes(device) - promised, 0);
    if (needed > room) {
      fail(ErrorCode::out_of_memory,
           "the workspace needs {0} bytes ({1}) on the {2} of rank {3}, but {4} bytes are available. Use more {2}s.",
           needed, bytes_text(static_cast<double>(needed)), device == Device::cpu ? "node" : "GPU", ranks.all.rank(),
           room);
    }
  });
}

WorkspaceMemory private_workspace(Device device, Index bytes) {
  const auto memory = std::make_shared<Memory>(allocate(device, bytes));
  return {.own = memory->get(), .owner = memory};
}

}  // namespace

PromisedPages::PromisedPages(std::byte* memory, Index bytes, bool is_mapped)
    : memory_(memory), bytes_(bytes), is_mapped_(is_mapped) {
  untaken(is_mapped) += bytes;
}

PromisedPages::~PromisedPages() { untaken(is_mapped_) -= bytes_ - taken_; }

void PromisedPages::take(Index bytes) {
  if (bytes > taken_) {
    take_pages(memory_ + taken_, bytes - taken_);
    untaken(is_mapped_) -= bytes - taken_;
    taken_ = bytes;
  }
}

Index PromisedPages::untaken_bytes(bool is_mapped) { return untaken(is_mapped); }

WorkspaceMemory make_workspace_memory(const Communicators& ranks, Index bytes, bool is_mapped) {
  check_node_has(ranks, bytes);
  const Device device = ranks.map.device;
  WorkspaceMemory memory;
  if (is_mapped) {
    ranks.all.together([] { fault_point("allocating a shared window", ErrorCode::out_of_memory); });
    memory = device == Device::cuda ? map_gpu_workspaces(ranks, bytes) : map_host_workspaces(ranks, bytes);
  }
  ranks.all.together([&] {
    if (!is_mapped) {
      memory = private_workspace(device, bytes);
    }
    if (device == Device::cpu) {
      memory.pages = std::make_shared<PromisedPages>(memory.own, bytes, is_mapped);
    }
  });
  return memory;
}

}  // namespace dtfft::detail
