#include "plans/run/plan_state.hpp"

#include <algorithm>
#include <utility>

#include "backends/fft/engine.hpp"
#include "plans/choose/cost.hpp"
#include "plans/choose/planner.hpp"
#include "plans/choose/report_text.hpp"
#include "plans/problem/agreement.hpp"
#include "plans/problem/option_text.hpp"
#include "plans/schedule/memory/affordable_schedule.hpp"
#include "plans/schedule/route/global_stages.hpp"
#include "runtime/hooks.hpp"
#include "runtime/mpi/unsettled.hpp"
#include "support/fail.hpp"
#include "support/log.hpp"
#include "support/names.hpp"

namespace dtfft::detail {
namespace {

SelectorSettings selector_settings(const Options& options, const Communicator& ranks) {
  SelectorSettings settings{.effort = options.effort.value(),
                            .tuning_file = options.tuning_file.value(),
                            .log = options.log.value(),
                            .progress = options.progress,
                            .ranks = collectives_of(ranks),
                            .before_file_operation = [](const char* what) { fault_point(what, ErrorCode::io); },
                            .spoils = test_hooks().spoils};
  for (const FftEngine* engine : engines_of(options.device)) {
    if (MergeWisdom merge = engine->wisdom_merger()) {
      settings.merge_wisdom = std::move(merge);
    }
  }
  return settings;
}

}  // namespace

PlanState::PlanState(MPI_Comm comm, const Dims& dims, Kind kind, Precision precision, const Options& options)
    : ranks_(comm),
      problem_(agree_on_problem(ranks_, dims, kind, precision, options)),
      communicators_(ranks_, problem_.options.device, problem_.options.gpu_aware_mpi.value()),
      platform_(platform_of(communicators_)),
      selector_(selector_settings(problem_.options, ranks_)),
      planning_ranks_(problem_, communicators_, platform_) {
  release_settled();
  if (logs()) {
    write_log("planning " + problem_.text());
    std::ranges::for_each(ignored_variables(), write_log);
    if (!communicators_.peer_access_remark.empty()) {
      write_log("not counting on peer access: " + communicators_.peer_access_remark);
    }
  }
  load_libraries();
  for (const FftEngine* engine : engines_in_use(problem_, platform_)) {
    if (const std::string remark = engine->load_wisdom(selector_, precision); logs() && !remark.empty()) {
      write_log(remark);
    }
  }
  choose_and_bind();
  save_tuning();
  calls_.emplace(*this);
  if (logs()) {
    write_log(report_text(report(Operation::forward())));
  }
}

PlanState::~PlanState() {
  try {
    const DeviceScope scope(communicators_.gpu);
    calls_.reset();
    plan_.reset();
  } catch (...) {  // A destructor has nobody to tell.
  }
}

/// An engine whose library one rank lacks is left out on all, unless it is pinned or no other can do its work.
void PlanState::load_libraries() {
  ranks_.together([&] { device_runner(problem_.options.device).load_libraries(problem_.precision); });
  for (const FftEngine* engine : engines_in_use(problem_, platform_)) {
    try {
      ranks_.together([&] { engine->load_libraries(problem_.precision); });
    } catch (const Error& error) {
      platform_.failed_engines.push_back(engine->name());
      if (std::ranges::count(engines_in_use(problem_, platform_), engine) > 0) {
        fail(error.code(), "this plan needs engine={}, but {}", name_of(engine->name()), error.what());
      }
      if (logs()) {
        write_log(fmt::format("going on without engine={}: {}", name_of(engine->name()), error.what()));
      }
    }
  }
}

bool PlanState::succeeds(Backend backend, const std::function<void()>& work) {
  try {
    work();
    return true;
  } catch (const TransportUnavailable& failure) {
    if (problem_.options.backend != Backend::automatic) {
      throw;
    }
    planning_ranks_.rule_out(backend, failure.what());
    if (logs()) {
      write_log(fmt::format("going on without backend={}: {}", name_of(backend), failure.what()));
    }
  } catch (const EngineFailure& failure) {
    const bool is_last = failure.engine == engines_of(problem_.options.device).back()->name();
    if (is_last || failure.engine == problem_.options.engine || failure.code() == ErrorCode::out_of_memory) {
      throw;
    }
    platform_.failed_engines.push_back(failure.engine);
    if (logs()) {
      write_log(fmt::format("going on without engine={}: {}", name_of(failure.engine), failure.what()));
    }
  }
  return false;
}

std::unique_ptr<BoundPlan> PlanState::bind(const Choices& choices) {
  return std::make_unique<BoundPlan>(problem_, communicators_, platform_, choices, problem_.options.workspace,
                                     selector_);
}

void PlanState::choose_and_bind() {
  while (!plan_) {
    const Choices choices = make_choices(problem_, platform_, planning_ranks_, selector_);
    succeeds(choices.backend, [&] { plan_ = bind(choices); });
  }
  plan_->workspace().end_turn();
}

/// The grid stays, and so do the layouts, the operations that were prepared, and a workspace that was lent.
void PlanState::bind_again_with(const Task& task) {
  std::vector<Task> tasks = plan_->prepared();
  tasks.push_back(task);
  Choices choices = plan_->choices();
  std::unique_ptr<BoundPlan> next;
  const auto bind_all = [&] {
    next = bind(choices);
    next->keep_whole_workspace();
    for (const Task& wanted : tasks) {
      next->prepare(wanted);
    }
  };
  do {
    if (planning_ranks_.has_ruled_out(choices.backend)) {
      choices.backend = usable_backends(problem_, platform_, planning_ranks_, Effort::estimate).front();
      choices.graph = choices.graph && transport_named(choices.backend).traits(platform_.ranks).replays_in_graph;
    }
  } while (!succeeds(choices.backend, bind_all));
  next->take_lent_workspace(*plan_);
  plan_ = std::move(next);
}

void PlanState::save_tuning() {
  if (problem_.options.effort != Effort::estimate) {
    for (const FftEngine* engine : engines_in_use(problem_, platform_)) {
      engine->store_wisdom(selector_, problem_.precision);
    }
  }
  selector_.save();
}

void PlanState::prepare(const Task& task) {
  if (!succeeds(plan_->choices().backend, [&] { plan_->prepare(task); })) {
    bind_again_with(task);
  }
  save_tuning();
}

Calls& PlanState::calls() {
  if (is_in_forked_child() && (problem_.ranks > 1 || problem_.on_gpu())) {
    fail(ErrorCode::invalid_state,
         "this process was forked from the one that made the plan, which keeps its GPU and its place among the ranks. "
         "A child can only use a CPU plan of one rank.");
  }
  return calls_.value();
}

Report PlanState::report(const Task& task) const {
  problem_.check(task);
  const DeviceScope scope(communicators_.gpu);
  const BoundSchedule* const bound = plan_->find(task);
  const Schedule schedule =
      bound != nullptr ? bound->with_methods()
                       : make_affordable_schedule(problem_, plan_->spaces(), plan_->choices(), platform_, task);
  Report report = assess(schedule, problem_, plan_->choices(), platform_);
  report.workspace_bytes = std::max(report.workspace_bytes, plan_->workspace_bytes());
  report.engine_bytes = plan_->engine_bytes();
  return report;
}

std::string PlanState::describe(const Task& task) const { return problem_.text() + '\n' + report_text(report(task)); }

}  // namespace dtfft::detail
