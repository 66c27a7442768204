#pragma once

#include <dtfft/any_plan.hpp>
#include <memory>
#include <optional>

#include "plans/run/arguments.hpp"
#include "plans/run/bound_plan.hpp"
#include "plans/run/live_ranks.hpp"
#include "tuning/selector.hpp"

namespace dtfft::detail {

/// All that is behind an AnyPlan, and the rules for what may be called when.
class PlanState {
 public:
  PlanState(MPI_Comm comm, const Dims& dims, Kind kind, Precision precision, const Options& options);
  PlanState(const PlanState&) = delete;
  PlanState& operator=(const PlanState&) = delete;
  ~PlanState();

  [[nodiscard]] const Problem& problem() const { return problem_; }
  [[nodiscard]] MPI_Comm communicator() const { return ranks_.get(); }
  [[nodiscard]] const Spaces& spaces() const { return plan_->spaces(); }
  [[nodiscard]] Index workspace_bytes() const { return plan_->workspace_bytes(); }

  /// Whether this rank writes the plan's log.
  [[nodiscard]] bool logs() const { return ranks_.rank() == 0 && problem_.options.log != Log::off; }

  void prepare(const Task& task);
  void execute(Operation operation, const Arguments& arguments);
  void start(Operation operation, const Arguments& arguments);
  bool test();
  void wait();
  void synchronize();
  std::vector<StepTime> profile(Operation operation, const Arguments& arguments);
  void set_workspace(void* memory, Index bytes);
  [[nodiscard]] Report report(Operation operation) const;
  [[nodiscard]] std::string describe() const;

 private:
  /// An operation that was started before it or the back end was prepared. That needs all ranks, so it is put off.
  struct PutOff {
    Task task;
    Buffers buffers;
  };

  void expect_idle() const;
  void save_tuning();
  [[nodiscard]] std::unique_ptr<BoundPlan> bind(const Choices& choices);
  void choose_and_bind();
  void bind_again_with(const Task& task);

  /// Runs `work`. If a back end or an engine fails in it that can be done without, rules that out and returns false.
  bool succeeds(Backend backend, const std::function<void()>& work);

  /// Prepares the operation if need be, and checks the arguments.
  std::pair<BoundSchedule*, Buffers> accept(const Task& task, const Arguments& arguments);

  /// Takes the operation that was started further, and returns whether it is over.
  bool advance(Advance how);

  /// Runs steps of a BoundSchedule. If that throws, ranks are out of step, and the plan takes no more calls.
  template <class Steps>
  void run(Steps steps);

  Communicator ranks_;
  Problem problem_;
  Communicators communicators_;
  Platform platform_;
  Selector selector_;
  LiveRanks planning_ranks_;
  CallerBuffers buffers_;
  std::unique_ptr<BoundPlan> plan_;
  BoundSchedule* pending_ = nullptr;
  std::optional<PutOff> put_off_;
  bool ended_in_test_ = false;  ///< The last operation is over, but wait() may still be called for it.
  std::string failure_;
};

}  // namespace dtfft::detail
