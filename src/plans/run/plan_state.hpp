#pragma once

#include <dtfft/any_plan.hpp>
#include <memory>
#include <optional>

#include "plans/run/bound_plan.hpp"
#include "plans/run/calls/calls.hpp"
#include "plans/run/formulas.hpp"
#include "plans/run/live_ranks.hpp"
#include "runtime/host/fork_watch.hpp"
#include "tuning/selector.hpp"

namespace dtfft::detail {

/// All that is behind an AnyPlan. It makes the choices and binds them, and leaves the calls to `Calls`.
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

  [[nodiscard]] bool is_in_forked_child() const { return fork_watch_.is_in_child(); }

  /// Throws in a forked child that cannot use the plan.
  [[nodiscard]] Calls& calls();

  [[nodiscard]] const Communicators& ranks() const { return communicators_; }

  /// It lasts until the next prepare().
  [[nodiscard]] BoundPlan& bound() { return *plan_; }

  /// Binds a valid Task that is not prepared yet. Collective.
  void prepare(const Task& task);

  [[nodiscard]] PlanFormulas& formulas() { return formulas_; }

  [[nodiscard]] Report report(const Task& task) const;
  [[nodiscard]] std::string describe(const Task& task) const;

 private:
  void load_libraries();
  void save_tuning();
  [[nodiscard]] std::unique_ptr<BoundPlan> bind(const Choices& choices);
  void choose_and_bind();
  void bind_again_with(const Task& task);

  /// Runs `work`. If a back end or an engine fails in it that can be done without, rules that out and returns false.
  bool succeeds(Backend backend, const std::function<void()>& work);

  Communicator ranks_;
  Problem problem_;
  Communicators communicators_;
  Platform platform_;
  Selector selector_;
  LiveRanks planning_ranks_;
  std::unique_ptr<BoundPlan> plan_;
  std::optional<Calls> calls_;
  PlanFormulas formulas_{*this};
  ForkWatch fork_watch_;
};

}  // namespace dtfft::detail
