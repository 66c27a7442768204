#pragma once

#include <memory>
#include <string>
#include <vector>

#include "plans/run/bound_schedule.hpp"
#include "plans/run/plan_workspace.hpp"
#include "plans/schedule/choices.hpp"
#include "plans/schedule/memory/affordable_schedule.hpp"
#include "plans/schedule/platform.hpp"
#include "plans/schedule/route/spaces.hpp"

namespace dtfft::detail {

/// A Problem with its Choices made, and the resources that its operations share. All calls but the const ones,
/// abandon() and the destructor are collective, and fail alike on all ranks.
class BoundPlan {
 public:
  /// Prepares forward and backward.
  BoundPlan(const Problem& problem, const Communicators& ranks, const Platform& platform, const Choices& choices,
            Workspace workspace, Selector& selector);
  BoundPlan(const BoundPlan&) = delete;
  BoundPlan& operator=(const BoundPlan&) = delete;
  ~BoundPlan();

  [[nodiscard]] const Spaces& spaces() const { return spaces_; }
  [[nodiscard]] const Choices& choices() const { return choices_; }
  [[nodiscard]] Index workspace_bytes() const { return workspace_bytes_; }
  [[nodiscard]] std::span<std::byte> lent_workspace() const { return lent_; }
  [[nodiscard]] Index engine_bytes() const { return scratch_bytes_ + table_bytes_; }

  /// The BoundSchedule of an operation, if it is prepared.
  [[nodiscard]] const BoundSchedule* find(const Task& task) const;

  [[nodiscard]] std::vector<Task> prepared() const;

  /// Whether an operation can run without prepare(). It is the same on all ranks.
  [[nodiscard]] bool is_prepared(const Task& task) const;

  /// On a GPU, a halo or a transpose that comes before any transform gives back the transforms' workspace. These must
  /// then be prepared again, which only takes that memory.
  void prepare(const Task& task);

  /// Keeps prepare() from giving back the transforms' workspace, unless it has done so already. Not collective.
  void keep_whole_workspace();

  /// Frees what was prepared for a Task, if anything. The workspace stays.
  void forget(const Task& task);

  /// The BoundSchedule of a prepared operation. Throws if it cannot have its workspace now, or if the caller is
  /// capturing a graph that cannot hold it.
  BoundSchedule& ready(const Task& task);

  [[nodiscard]] PlanWorkspace& workspace() { return workspace_; }

  /// Makes real the host memory that a prepared operation needs, or keeps its GPU memory, as ready() does. Not
  /// collective.
  void take_pages_for(const Task& task);

  /// As Task::text() of a prepared operation, without allocating.
  [[nodiscard]] const std::string& text_of(const Task& task) const;

  /// These three are those of BoundTransport. Only the last is collective.
  [[nodiscard]] bool blocks() const { return transport_->blocks(); }
  [[nodiscard]] bool claim_for_start() { return transport_->claim_for_start(); }
  void stop_sharing();

  /// Runs an operation that is ready to its end.
  void execute(const Task& task, Buffers buffers);

  void lend_workspace(std::byte* memory, Index bytes);
  void take_lent_workspace(const BoundPlan& other);
  void synchronize() const;

  /// Gives up an operation halfway, without the other ranks.
  void abandon() noexcept;

  /// As that of BoundTransport. Not collective.
  [[nodiscard]] bool try_drain() { return transport_->try_drain(); }

  /// Holds the owner of a caller's buffers until the plan has ended, and with it all its kernels and messages.
  void keep_to_the_end(std::shared_ptr<void> owner) noexcept {
    if (owner) {
      abandoned_buffers_ = std::move(owner);
    }
  }

 private:
  /// What has become of the workspace for forward and backward.
  enum class WholeWorkspace { unused, kept, released };

  struct Prepared {
    Task task;
    std::string text;
    std::unique_ptr<GraphCache> graphs;  ///< If the plan has graphs. An engine may keep its stream, so it ends last.
    std::unique_ptr<BoundSchedule> schedule;
    std::string refusal{};  ///< Why it cannot run with the workspace that was lent, alike on all ranks.
  };

  [[nodiscard]] Schedule schedule_for(const Task& task) const;  ///< Collective.
  [[nodiscard]] LargestOnAllRanks largest_on_all_ranks() const;
  void check_limit(const Task& task, const Schedule& schedule) const;  ///< Collective.
  void prepare(const Task& task, Schedule schedule);
  Prepared& prepared_for(const Task& task);
  void forget_graphs();
  void release_unused_workspace(Index needed);
  void take_back_workspace();
  void reserve_workspace(Index bytes);
  void follow_workspace();
  void share_out_memory();

  const Problem& problem_;
  const Communicators& ranks_;
  const Platform& platform_;
  Choices choices_;
  bool borrows_workspace_;
  Selector& selector_;
  Spaces spaces_;
  std::unique_ptr<ThreadPool> threads_;
  std::shared_ptr<BoundTransport> transport_;
  std::shared_ptr<void> abandoned_buffers_;
  std::shared_ptr<void> abandoned_workspace_;
  Index workspace_bytes_ = 0;  ///< What all prepared operations need.
  Index reserved_bytes_ = 0;
  WholeWorkspace whole_workspace_ = WholeWorkspace::unused;
  PlanWorkspace workspace_;
  Index known_version_ = 0;  ///< Of the WorkspaceBlock whose addresses the BoundSchedules have.
  std::span<std::byte> lent_;
  Memory scratch_;
  Index scratch_bytes_ = 0;
  Index table_bytes_ = 0;
  std::vector<Prepared> prepared_;
};

}  // namespace dtfft::detail
