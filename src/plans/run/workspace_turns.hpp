#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>

#include "runtime/mpi/communicators.hpp"

namespace dtfft::detail {

struct WorkspaceBlock;

/// How the plans with `workspace=shared` on one communicator and device take turns on this rank.
///
/// That is all that they need. Another rank writes to this one's Inbox only between two Signals of an operation, and
/// each plan has Signals of its own.
class WorkspaceTurns {
 public:
  /// Those of the plans that are alive here, or else new ones.
  static std::shared_ptr<WorkspaceTurns> of(const Communicators& ranks);

  explicit WorkspaceTurns(Device device);

  /// A plan is known by its Communicators. Returns whether it has the turn now.
  [[nodiscard]] bool try_take(const Communicators& plan);
  void give_back(const Communicators& plan) noexcept;

  // A GPU works on after a turn has ended, so the next turn's stream waits for it. In a graph that the caller captures,
  // that holds for each launch.
  void follow_last_turn(Stream stream) const;
  void mark_end_of_turn(Stream stream);

  /// The memory that the next plan should use. A back end that must not get mapped memory has another.
  std::weak_ptr<WorkspaceBlock>& latest_block(bool must_be_private) { return latest_[must_be_private ? 1 : 0]; }

 private:
  std::atomic<const Communicators*> holder_ = nullptr;
  std::array<std::weak_ptr<WorkspaceBlock>, 2> latest_;
  GpuObject turn_ended_;
  GpuObject captured_turn_ended_;  ///< Orders the turns within one graph, which may have several streams.
  std::uint64_t last_capture_ = 0;
};

}  // namespace dtfft::detail
