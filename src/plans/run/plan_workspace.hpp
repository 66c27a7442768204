#pragma once

#include <atomic>
#include <functional>
#include <memory>

#include "backends/exchange/transport.hpp"
#include "backends/exchange/workspace_memory.hpp"
#include "plans/run/workspace_turns.hpp"

namespace dtfft::detail {

/// A workspace that the library has allocated, for one plan or several. All ranks change it together.
struct WorkspaceBlock {
  WorkspaceMemory memory;
  Index bytes = 0;
  bool is_mapped = false;
  bool is_lost = false;  ///< Memory ran out while it was replaced.
  Index version = 0;     ///< Another one after each change.

  // Of this rank alone.
  std::atomic<bool> is_captured = false;  ///< A graph of the caller's has its address.
  std::atomic<bool> is_spoilt = false;    ///< Peers and messages of an operation that was given up may still use it.
};

/// A plan's hold on its workspace. One that borrows the caller's never calls reserve() or block().
class PlanWorkspace {
 public:
  /// Collective.
  PlanWorkspace(const Communicators& ranks, const TransportTraits& transport, bool is_shared, Stream stream);
  PlanWorkspace(const PlanWorkspace&) = delete;
  PlanWorkspace& operator=(const PlanWorkspace&) = delete;
  ~PlanWorkspace() { end_turn(); }

  /// Sees to it that there are at least `bytes`. It calls `synchronize` before it frees any. If it throws, all plans
  /// have as much as before, unless even that cannot be had again. Collective.
  void reserve(Index bytes, const std::function<void()>& synchronize);

  /// Lets go of memory that no operation has used. reserve() must follow before one does. Collective.
  void release();

  /// As reserve() on a GPU, for an operation that the caller had no need to prepare. So a graph may have the present
  /// memory, or be captured right now, and that memory then stays as well.
  void reserve_unannounced(Index bytes, const std::function<void()>& synchronize);

  /// Throws if the workspace cannot be used any more. Another plan may have moved it since the last call.
  [[nodiscard]] const WorkspaceBlock& block() const;

  /// Throws if another plan has the turn.
  void take_turn();
  void end_turn() noexcept;

  // Before and after an operation puts work on the GPU's stream.
  void begin_work();
  void end_work();

  /// For an operation that is given up. Returns what must be kept as long as its messages.
  std::shared_ptr<void> abandon() noexcept;

 private:
  [[nodiscard]] bool serves(const std::shared_ptr<WorkspaceBlock>& block, Index bytes) const;
  [[nodiscard]] bool is_capturing() const;
  void reserve_shared(Index bytes, const std::function<void()>& synchronize);
  void fill(WorkspaceBlock& block, Index bytes, bool is_mapped) const;
  void grow(WorkspaceBlock& block, Index bytes, const std::function<void()>& synchronize) const;
  void take_new_block(Index bytes);

  const Communicators& ranks_;
  bool must_be_mapped_;
  bool must_be_private_;
  Stream stream_;
  std::shared_ptr<WorkspaceTurns> turns_;  ///< Null unless it is shared.
  std::shared_ptr<WorkspaceBlock> block_;
  std::shared_ptr<WorkspaceBlock> kept_for_graphs_;
};

}  // namespace dtfft::detail
