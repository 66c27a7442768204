#include "plans/run/plan_workspace.hpp"

#include <algorithm>
#include <utility>

#include "runtime/gpu/capture_mode.hpp"
#include "support/fail.hpp"

namespace dtfft::detail {

PlanWorkspace::PlanWorkspace(const Communicators& ranks, const TransportTraits& transport, bool is_shared,
                             Stream stream)
    : ranks_(ranks),
      must_be_mapped_(transport.maps_peers && ranks.all.size() > 1),
      must_be_private_(!transport.maps_peers && transport.registers_buffers && ranks.all.size() > 1),
      stream_(stream) {
  if (is_shared) {
    ranks.all.together([&] { turns_ = WorkspaceTurns::of(ranks); });
  }
}

/// Collective. Each rank destroys its plans when it likes, so some may have lost a block that others still have.
bool PlanWorkspace::serves(const std::shared_ptr<WorkspaceBlock>& block, Index bytes) const {
  const bool serves_here =
      block && !block->is_lost && !block->is_spoilt && block->bytes >= bytes && (block->is_mapped || !must_be_mapped_);
  return !ranks_.all.any(!serves_here);
}

bool PlanWorkspace::is_capturing() const { return ranks_.map.device == Device::cuda && cuda().is_capturing(stream_); }

void PlanWorkspace::fill(WorkspaceBlock& block, Index bytes, bool is_mapped) const {
  static std::atomic<Index> versions = 0;
  block.is_lost = true;
  block.memory = {};
  block.memory = make_workspace_memory(ranks_, bytes, is_mapped);
  block.bytes = bytes;
  block.is_mapped = is_mapped;
  block.is_lost = false;
  block.version = ++versions;
}

/// The old memory is freed first, since there may be no room for both.
void PlanWorkspace::grow(WorkspaceBlock& block, Index bytes, const std::function<void()>& synchronize) const {
  ranks_.all.together([&] {
    if (turns_) {
      turns_->follow_last_turn(stream_);
    }
    synchronize();
  });
  block.memory = {};
  ranks_.node.barrier();  // Mapped memory is free once all ranks have let go.
  try {
    fill(block, std::max(bytes, block.bytes), block.is_mapped || must_be_mapped_);
  } catch (const Error&) {
    fill(block, block.bytes, block.is_mapped);
    throw;
  }
}

void PlanWorkspace::take_new_block(Index bytes) {
  std::shared_ptr<WorkspaceBlock> block;
  ranks_.all.together([&] { block = std::make_shared<WorkspaceBlock>(); });
  fill(*block, bytes, must_be_mapped_);
  block_ = std::move(block);
}

/// A block that cannot move stays with the plans that have it, and the later ones share a new one.
void PlanWorkspace::reserve_shared(Index bytes, const std::function<void()>& synchronize) {
  std::weak_ptr<WorkspaceBlock>& latest = turns_->latest_block(must_be_private_);
  const std::shared_ptr<WorkspaceBlock> block = latest.lock();
  if (serves(block, bytes)) {
    block_ = block;
    return;
  }
  const bool can_move =
      block && !block->is_spoilt && turns_->try_take(ranks_) && !block->is_captured && !is_capturing();
  if (!ranks_.all.any(!can_move)) {
    try {
      grow(*block, bytes, synchronize);
      block_ = block;
      return;
    } catch (const TransportUnavailable&) {  // So much cannot be mapped, which this plan may not need.
      if (must_be_mapped_) {
        throw;
      }
    }
  }
  take_new_block(bytes);
  latest = block_;
}

void PlanWorkspace::reserve(Index bytes, const std::function<void()>& synchronize) {
  if (serves(block_, bytes)) {
    return;
  }
  if (turns_) {
    const std::shared_ptr<WorkspaceBlock> former = block_;
    reserve_shared(bytes, synchronize);
    if (former && former != block_) {
      ranks_.all.together(synchronize);  // No other plan may be left to keep the former block.
    }
  } else if (block_) {
    grow(*block_, bytes, synchronize);
  } else {
    take_new_block(bytes);
  }
}

void PlanWorkspace::release() {
  block_.reset();
  ranks_.node.barrier();  // Mapped memory is free once all ranks have let go.
}

void PlanWorkspace::reserve_unannounced(Index bytes, const std::function<void()>& synchronize) {
  bool meets_a_graph = false;
  ranks_.all.together([&] { meets_a_graph = is_capturing() || (block_ && block_->is_captured); });
  if (!ranks_.all.any(meets_a_graph)) {
    reserve(bytes, synchronize);
    return;
  }
  kept_for_graphs_ = std::exchange(block_, nullptr);
  try {
    despite_captures([&] { reserve(bytes, synchronize); });
  } catch (const Error&) {
    block_ = std::exchange(kept_for_graphs_, nullptr);
    throw;
  }
}

const WorkspaceBlock& PlanWorkspace::block() const {
  if (block_->is_lost) {
    refuse("the plan lost its workspace when memory ran out. Create it again.");
  }
  if (block_->is_spoilt) {
    fail(ErrorCode::invalid_state,
         "a plan that shares this one's workspace has given up an operation halfway, whose data may still arrive "
         "there. Create this plan again.");
  }
  return *block_;
}

void PlanWorkspace::take_turn() {
  if (turns_ && !turns_->try_take(ranks_)) {
    fail(ErrorCode::invalid_state,
         "another plan with workspace=shared has an operation that was started and is not over. Call its wait() first, "
         "or create one of the two with workspace=own.");
  }
}

void PlanWorkspace::end_turn() noexcept {
  if (turns_) {
    turns_->give_back(ranks_);
  }
}

void PlanWorkspace::begin_work() {
  if (turns_) {
    turns_->follow_last_turn(stream_);
  }
}

void PlanWorkspace::end_work() {
  if (turns_) {
    turns_->mark_end_of_turn(stream_);
  }
  if (block_ && is_capturing()) {
    block_->is_captured = true;
  }
}

std::shared_ptr<void> PlanWorkspace::abandon() noexcept {
  if (block_ && (ranks_.all.size() > 1 || ranks_.map.device == Device::cuda)) {
    block_->is_spoilt = true;
  }
  return block_;
}

}  // namespace dtfft::detail
