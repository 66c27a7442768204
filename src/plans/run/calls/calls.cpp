// The calls that wait for all ranks. started_calls.cpp has start(), test() and wait().
#include "plans/run/calls/calls.hpp"

#include <array>
#include <cstdint>
#include <utility>

#include "plans/run/plan_state.hpp"
#include "support/text.hpp"

namespace dtfft::detail {
namespace {

/// A rank with less to do has fewer steps. All report under the names of the first rank with the most.
std::vector<StepTime> under_common_names(const std::vector<StepTime>& mine, const Communicator& ranks) {
  std::string names;
  for (const StepTime& step : mine) {
    names += step.name + '\n';
  }
  names = ranks.first_nonempty(ranks.max(Index{std::ssize(mine)}) == std::ssize(mine) ? names : "");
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

/// For a Schedule that takes the inputs for one array, and the outputs for the same or a distinct one.
void expect_interleaved(const Problem& problem, const Spaces& spaces, const Task& task, Buffers buffers) {
  const Index fields = task.fields.value();
  std::array<ByteRange, 2> arrays;
  bool suits = true;
  for (const int side : {0, 1}) {
    const Space space = task.parameter(side).space;
    const auto address = [&](Index field) { return reinterpret_cast<std::intptr_t>(buffers[side * fields + field]); };
    const Index bytes = problem.element(space).bytes();
    if (spaces.layout(space).volume() == 0) {
      continue;
    }
    arrays[side] = {address(0), address(0) + spaces.layout(space).size * bytes};
    suits = suits && (!problem.on_gpu() || address(0) % problem.element(Space::spectral).bytes() == 0);
    for (Index field = 1; field < fields; ++field) {
      suits = suits && address(field) == address(0) + field * bytes;
    }
  }
  if (!suits || (arrays[0].overlaps(arrays[1]) && arrays[0].first != arrays[1].first)) {
    fail(ErrorCode::out_of_memory,
         "these {} fields fit max_workspace only as one aligned array, in which each begins one element after the one "
         "before. Give them in that order, or create the plan with a larger max_workspace.",
         fields);
  }
}

}  // namespace

Calls::Calls(PlanState& state) : state_(state) {
  if (state.problem().ranks > 1) {
    agreement_.emplace(state.ranks());
  }
  call_.reserve(sizeof(Vote));
}

Calls::~Calls() {
  const auto held = lock();
  leave_list();
  if (started_) {
    give_up_started();
  }
}

BoundPlan& Calls::plan() const { return state_.bound(); }
const Options& Calls::options() const { return state_.problem().options; }
bool Calls::is_prepared(const Task& task) const { return plan().is_prepared(task); }
bool Calls::is_capturing() const { return state_.problem().on_gpu() && cuda().is_capturing(options().stream); }

void Calls::expect_usable() const {
  if (!failure_.empty()) {
    fail(ErrorCode::invalid_state, "this plan cannot be used after an operation failed halfway: {}", failure_);
  }
  if (!mpi_is_active()) {
    fail(ErrorCode::invalid_state, "MPI is not running. A plan cannot be used after MPI_Finalize.");
  }
}

void Calls::expect_idle() const {
  expect_usable();
  if (started_) {
    fail(ErrorCode::invalid_state, "an operation of this plan was started and is not over. Call wait() first.");
  }
  plan().workspace().take_turn();
}

void Calls::name_call(std::string_view kind, const Task& task) {
  call_ = kind;
  if (is_prepared(task)) {
    call_ += plan().text_of(task);
  } else {
    state_.problem().check(task);
    call_ += task.text();
  }
}

Buffers Calls::accept(const Task& task, const CallArguments& arguments) {
  const Buffers buffers = buffers_.accept(state_.problem(), plan().spaces(), task, arguments);
  if (is_prepared(task)) {
    expect_ready(task, buffers);
  }
  return buffers;
}

void Calls::expect_ready(const Task& task, Buffers buffers) {
  const Schedule& schedule = plan().ready(task).schedule();
  if (schedule.needs_interleaved_fields) {
    expect_interleaved(state_.problem(), plan().spaces(), task, buffers);
  }
  if (options().workspace == Workspace::caller) {
    buffers_.check_outside(plan().lent_workspace().first(schedule.workspace_bytes));
  }
}

Agreement::Round Calls::vote(const std::function<void()>& check) {
  if (!mpi_is_active()) {
    expect_usable();
  }
  // The started operation votes first, and learns its result before later rounds take the place of that.
  for (bool is_next = false; !is_next;) {
    if (started_) {
      attempt([&] { has_agreed(); });
    }
    const bool started_has_to_vote = started_ && started_->must_agree && !started_->round;
    is_next = !started_has_to_vote && agreement_->can_vote();
    if (!is_next) {
      move_others(Place::last);
    }
  }
  return agreement_->vote([&] {
    check();
    return std::string_view(call_);
  });
}

void Calls::agree_on(const std::function<void()>& check) {
  if (!agreement_) {
    check();
    return;
  }
  const Round round = vote(check);
  take_turn(Place::last, false);
  while (!agreement_->is_counted(round)) {
    move_others(Place::last);
  }
  if (const std::optional<Error>& failure = agreement_->failure_of(round)) {
    throw Error(*failure);
  }
}

void Calls::prepare_agreed(const Task& task) {
  state_.prepare(task);
  state_.ranks().all.together([&] { plan().take_pages_for(task); });
  buffers_.reserve_for(task);
}

void Calls::prepare(const Task& task) {
  const auto held = begin_call();
  if (!checks()) {
    expect_idle();
  }
  if (checks() || !is_prepared(task)) {
    agree_on([&] {
      expect_idle();
      name_call(preparing, task);
      if (is_prepared(task)) {
        plan().take_pages_for(task);
      }
    });
  } else {
    plan().take_pages_for(task);
  }
  if (!is_prepared(task)) {
    take_turn_to_block();
    const DeviceScope scope(state_.ranks().gpu);
    prepare_agreed(task);
  }
}

std::shared_ptr<const FormulaState> Calls::create_formula(std::string_view text) {
  const auto held = begin_call();
  if (!checks()) {
    expect_idle();
  }
  agree_on([&] {
    expect_idle();
    call_ = "creation of a formula";
  });
  take_turn_to_block();
  const DeviceScope scope(state_.ranks().gpu);
  std::shared_ptr<const FormulaState> formula = state_.formulas().create(text);
  buffers_.reserve_for(formula->task);
  return formula;
}

void Calls::take_turn_to_block() {
  if (agreement_) {
    take_turn(Place::last, true);
  }
}

Buffers Calls::accept_together(std::string_view kind, const Task& task, const CallArguments& arguments) {
  ended_in_test_ = false;
  Buffers buffers;
  const auto check = [&] {
    expect_idle();
    name_call(kind, task);
    buffers = accept(task, arguments);
  };
  if (checks()) {
    agree_on(std::cref(check));
  } else {
    prepare(task);
    check();
  }
  if (!is_prepared(task)) {
    take_turn_to_block();
    prepare_agreed(task);
    state_.ranks().all.together([&] { expect_ready(task, buffers); });
  }
  if (agreement_) {
    take_turn(Place::last, plan().blocks());
  }
  return buffers;
}

void Calls::fail_halfway(BoundSchedule* schedule, const Error& error) {
  failure_ = error.what();
  plan().abandon();
  if (schedule != nullptr) {
    schedule->forgo_exchanges();
  }
  if (started_) {
    plan().keep_to_the_end(std::move(started_->owner_of_buffers));
  }
}

void Calls::execute(const Task& task, const CallArguments& arguments) {
  const auto held = begin_call();
  const DeviceScope scope(state_.ranks().gpu);
  const Buffers buffers = accept_together("", task, arguments);
  BoundSchedule& schedule = plan().ready(task);
  run(&schedule, [&] {
    plan().workspace().begin_work();
    if (agreement_ && !plan().blocks() && move_others(Place::last)) {
      schedule.begin(buffers);
      while (!schedule.advance(options().stream, Advance::test)) {
        move_others(Place::last);
      }
    } else {
      plan().execute(task, buffers);
    }
    plan().workspace().end_work();
    buffers_.deliver(options().stream);
  });
}

std::vector<StepTime> Calls::profile(const Task& task, const CallArguments& arguments) {
  const auto held = begin_call();
  const DeviceScope scope(state_.ranks().gpu);
  const Buffers buffers = accept_together("profile of ", task, arguments);
  take_turn_to_block();
  BoundSchedule& schedule = plan().ready(task);
  std::vector<StepTime> mine;
  run(&schedule, [&] {
    plan().workspace().begin_work();
    schedule.begin(buffers);
    mine = schedule.profile(options().stream);
    plan().workspace().end_work();
    buffers_.deliver(options().stream);
  });
  return under_common_names(mine, state_.ranks().all);
}

void Calls::set_workspace(void* memory, Index bytes) {
  const auto held = begin_call();
  const auto check = [&] {
    expect_idle();
    call_ = "set_workspace";
  };
  if (checks()) {
    agree_on(check);
  } else {
    check();
  }
  const DeviceScope scope(state_.ranks().gpu);
  plan().lend_workspace(static_cast<std::byte*>(memory), bytes);
}

void Calls::agree(std::string_view call) {
  const auto held = begin_call();
  if (checks()) {
    agree_on([&] {
      expect_usable();
      call_ = call;
    });
  }
}

void Calls::refuse(const Error& cause) {
  const auto held = begin_call();
  if (checks()) {
    agree_on([&] { throw cause; });
  }
  throw cause;
}

void Calls::synchronize() {
  const auto held = lock();
  if (!failure_.empty()) {
    expect_usable();
  }
  const DeviceScope scope(state_.ranks().gpu);
  run(nullptr, [&] { plan().synchronize(); });
}

Calls::Call::~Call() {
  if (!calls_.started_) {
    calls_.plan().workspace().end_turn();
  }
}

Calls::Call Calls::begin_call() {
  const auto held = lock();
  refused_start_.reset();
  return Call(*this);
}

}  // namespace dtfft::detail
