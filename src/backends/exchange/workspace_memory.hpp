#pragma once

#include <memory>
#include <vector>

#include "runtime/mpi/communicators.hpp"

namespace dtfft::detail {

/// The memory of a workspace. It belongs to no back end and to no plan, so several can use it.
struct WorkspaceMemory {
  std::byte* own = nullptr;
  std::vector<std::byte*> near{};  ///< That of each rank of the node, if they map each other's.
  std::shared_ptr<void> owner{};
};

/// Collective, and fails alike on all ranks. If the ranks cannot map it, the error is a TransportUnavailable.
WorkspaceMemory make_workspace_memory(const Communicators& ranks, Index bytes, bool is_mapped);

}  // namespace dtfft::detail
