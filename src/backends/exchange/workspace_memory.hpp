#pragma once

#include <memory>
#include <vector>

#include "runtime/mpi/communicators.hpp"

namespace dtfft::detail {

/// Host memory whose pages are taken only as operations need them. Until then they count as promised, so that later
/// workspaces do not count on them too.
class PromisedPages {
 public:
  PromisedPages(std::byte* memory, Index bytes, bool is_mapped);
  PromisedPages(const PromisedPages&) = delete;
  PromisedPages& operator=(const PromisedPages&) = delete;
  ~PromisedPages();

  /// Takes the pages of the first `bytes`, near this rank. No operation may be using the memory.
  void take(Index bytes);

  /// The bytes of all that this process has yet to take, in mapped memory or in its own.
  static Index untaken_bytes(bool is_mapped);

 private:
  std::byte* memory_;
  Index bytes_;
  bool is_mapped_;
  Index taken_ = 0;
};

/// The memory of a workspace. It belongs to no back end and to no plan, so several can use it.
struct WorkspaceMemory {
  std::byte* own = nullptr;
  std::vector<std::byte*> near{};  ///< That of each rank of the node, if they map each other's.
  std::shared_ptr<void> owner{};
  std::shared_ptr<PromisedPages> pages{};  ///< Null on a GPU.
};

/// Collective, and fails alike on all ranks. If the ranks cannot map it, the error is a TransportUnavailable.
WorkspaceMemory make_workspace_memory(const Communicators& ranks, Index bytes, bool is_mapped);

}  // namespace dtfft::detail
