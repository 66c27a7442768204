#include "plans/run/plan_state.hpp"

#include <utility>

#include "backends/fft/engine.hpp"
#include "plans/choose/cost.hpp"
#include "plans/choose/planner.hpp"
#include "plans/choose/report_text.hpp"
#include "plans/problem/agreement.hpp"
#include "plans/schedule/memory/economy.hpp"
#include "plans/schedule/route/global_stages.hpp"
#include "runtime/hooks.hpp"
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
      planning_ranks_(problem_, communicators_, platform_, selector_settings(problem_.options, ranks_)) {
  if (logs()) {
    write_log("planning " + problem_.text());
  }
  for (const FftEngine* engine : engines_in_use(problem_, platform_)) {
    if (const std::string remark = engine->load_wisdom(selector_, precision); logs() && !remark.empty()) {
      write_log(remark);
    }
  }
  choose_and_bind();
  save_tuning();
  if (logs()) {
    write_log(report_text(report(Operation::forward())));
  }
}

PlanState::~PlanState() {
  try {
    const DeviceScope scope(communicators_.gpu);
    if (pending_ != nullptr) {
      plan_->abandon();
    }
    plan_.reset();
  } catch (...) {  // A destructor has nobody to tell.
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
  communicators_.kept_while_planning.clear();
}

/// The grid stays, and so do the layouts, the operations that were prepared, and a workspace that was lent.
void PlanState::bind_again_with(const Task& task) {
  std::vector<Task> tasks = plan_->prepared();
  tasks.push_back(task);
  Choices choices = plan_->choices();
  std::unique_ptr<BoundPlan> next;
  const auto bind_all = [&] {
    next = bind(choices);
    for (const Task& wanted : tasks) {
      if (next->find(wanted) == nullptr) {
        next->prepare(wanted);
      }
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
  communicators_.kept_while_planning.clear();
}

void PlanState::save_tuning() {
  if (problem_.options.effort != Effort::estimate) {
    for (const FftEngine* engine : engines_in_use(problem_, platform_)) {
      engine->store_wisdom(selector_, problem_.precision);
    }
  }
  selector_.save();
}

void PlanState::expect_idle() const {
  if (!failure_.empty()) {
    fail(ErrorCode::invalid_state, "this plan cannot be used after an operation failed halfway: {}", failure_);
  }
  if (pending_ != nullptr || put_off_) {
    fail(ErrorCode::invalid_state, "an operation of this plan was started and is not over. Call wait() first.");
  }
  if (!mpi_is_active()) {
    fail(ErrorCode::invalid_state, "MPI is not running. A plan cannot be used after MPI_Finalize.");
  }
}

void PlanState::prepare(const Task& task) {
  expect_idle();
  if (plan_->find(task) == nullptr) {
    const DeviceScope scope(communicators_.gpu);
    agree_on_task(ranks_, problem_, task);
    if (!succeeds(plan_->choices().backend, [&] { plan_->prepare(task); })) {
      bind_again_with(task);
    }
    buffers_.reserve_for(task);
    save_tuning();
  }
}

std::pair<BoundSchedule*, Buffers> PlanState::accept(const Task& task, const Arguments& arguments) {
  const bool collectively = problem_.options.check.value();
  if (collectively) {
    expect_idle();
    agree_on_task(ranks_, problem_, task);
  }
  prepare(task);
  ended_in_test_ = false;
  BoundSchedule& schedule = plan_->ready(task);
  if (!collectively) {
    return {&schedule, buffers_.accept(problem_, plan_->spaces(), task, arguments)};
  }
  Buffers buffers{};
  ranks_.together([&] {
    try {
      buffers = buffers_.accept(problem_, plan_->spaces(), task, arguments);
    } catch (const Error& error) {
      fail(error.code(), "rank {}: {}", ranks_.rank(), error.what());
    }
  });
  return {&schedule, buffers};
}

template <class Steps>
void PlanState::run(Steps steps) {
  try {
    steps();
  } catch (const Error& error) {
    failure_ = error.what();
    plan_->abandon();
    throw;
  }
}

void PlanState::execute(Operation operation, const Arguments& arguments) {
  const DeviceScope scope(communicators_.gpu);
  const Task task(operation, arguments);
  const Buffers buffers = accept(task, arguments).second;
  run([&] {
    plan_->execute(task, buffers);
    buffers_.deliver(problem_.options.stream);
  });
}

void PlanState::start(Operation operation, const Arguments& arguments) {
  const DeviceScope scope(communicators_.gpu);
  const Task task(operation, arguments);
  const bool is_ready = plan_->find(task) != nullptr && plan_->allows_start();
  if (!is_ready && problem_.ranks > 1 && !problem_.options.check.value()) {
    expect_idle();
    problem_.check(task);
    put_off_ = {task, buffers_.accept(problem_, plan_->spaces(), task, arguments)};
    ended_in_test_ = false;
    return;
  }
  const auto accepted = accept(task, arguments);
  plan_->prepare_for_start();
  pending_ = accepted.first;
  pending_->begin(accepted.second);
  run([&] { pending_->advance(problem_.options.stream, Advance::start); });
}

bool PlanState::advance(Advance how) {
  const DeviceScope scope(communicators_.gpu);
  if (const std::optional<PutOff> started = std::exchange(put_off_, std::nullopt)) {
    prepare(started->task);
    plan_->prepare_for_start();
    pending_ = &plan_->ready(started->task);
    pending_->begin(started->buffers);
  }
  if (pending_ == nullptr || !failure_.empty()) {
    expect_idle();
    if (!ended_in_test_) {
      fail(ErrorCode::invalid_state, "there is nothing to wait for or to test. Call start() first.");
    }
    return true;
  }
  run([&] {
    if (pending_->advance(problem_.options.stream, how)) {
      buffers_.deliver(problem_.options.stream);
      pending_ = nullptr;
    }
  });
  return pending_ == nullptr;
}

bool PlanState::test() {
  ended_in_test_ = advance(Advance::test);
  return ended_in_test_;
}

void PlanState::wait() {
  advance(Advance::wait);
  ended_in_test_ = false;
}

void PlanState::synchronize() {
  if (!failure_.empty()) {
    expect_idle();
  }
  const DeviceScope scope(communicators_.gpu);
  run([&] { plan_->synchronize(); });
}

std::vector<StepTime> PlanState::profile(Operation operation, const Arguments& arguments) {
  const DeviceScope scope(communicators_.gpu);
  const auto accepted = accept({operation, arguments}, arguments);
  std::vector<StepTime> mine;
  pending_ = accepted.first;
  pending_->begin(accepted.second);
  run([&] { mine = pending_->profile(problem_.options.stream); });
  wait();

  // A rank with less to do has fewer steps. All report under the names of the first rank with the most.
  std::string names;
  for (const StepTime& step : mine) {
    names += step.name + '\n';
  }
  names = ranks_.first_nonempty(ranks_.max(Index{std::ssize(mine)}) == std::ssize(mine) ? names : "");
  std::vector<StepTime> times;
  auto next = mine.begin();
  for (const std::string_view name : split(names, "\n")) {
    const auto found = std::find_if(next, mine.end(), [&](const StepTime& step) { return step.name == name; });
    times.push_back({std::string(name), found == mine.end() ? 0 : found->seconds});
    next = found == mine.end() ? next : found + 1;
  }
  times.pop_back();
  return times;
}

void PlanState::set_workspace(void* memory, Index bytes) {
  expect_idle();
  const DeviceScope scope(communicators_.gpu);
  plan_->lend_workspace(static_cast<std::byte*>(memory), bytes);
}

Report PlanState::report(Operation operation) const {
  problem_.check(operation);
  const DeviceScope scope(communicators_.gpu);
  const BoundSchedule* const bound = plan_->find(operation);
  const Schedule schedule =
      bound != nullptr ? bound->with_methods()
                       : make_affordable_schedule(problem_, plan_->spaces(), plan_->choices(), platform_, operation);
  Report report = assess(schedule, problem_, plan_->choices(), platform_);
  report.workspace_bytes = std::max(report.workspace_bytes, plan_->workspace_bytes());
  report.engine_bytes = plan_->engine_bytes();
  return report;
}

std::string PlanState::describe() const { return problem_.text() + '\n' + report_text(report(Operation::forward())); }

}  // namespace dtfft::detail
