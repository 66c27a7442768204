// An operation that is started, moved by the calls of any plan, and ended by its own test() or wait().
#include <algorithm>
#include <utility>

#include "plans/run/calls/calls.hpp"
#include "plans/run/plan_state.hpp"

namespace dtfft::detail {
namespace {

/// Whether the operation can be repeated after some of its steps have run.
bool keeps_its_input(const Task& task, const Options& options) {
  if (task.formula) {
    return std::ranges::none_of(task.formula->declarations,
                                [](const Declaration& declared) { return declared.is_read && declared.is_written; });
  }
  if (task.is_halo()) {
    return task.operation.type == Operation::Type::halo_fill;
  }
  return options.preserve_input && !options.in_place;
}

}  // namespace

void Calls::start(const Task& task, const CallArguments& arguments) {
  const auto held = begin_call();
  const DeviceScope scope(state_.ranks().gpu);
  ended_in_test_ = false;
  Buffers buffers;
  bool is_captured = false;
  try {
    expect_idle();
    name_call(name_of_start(), task);
    buffers = accept(task, arguments);
    is_captured = is_capturing();
    if (!agreement_ && !is_prepared(task)) {
      prepare_agreed(task);
      expect_ready(task, buffers);
    }
    plan().workspace().begin_work();
  } catch (...) {
    refuse_start(current_error());
  }

  const bool must_stop_sharing = !plan().claim_for_start();
  started_ = {.task = task,
              .buffers = buffers,
              .must_agree = agreement_ && (checks() || must_stop_sharing || !is_prepared(task)),
              .must_stop_sharing = must_stop_sharing,
              .is_captured = is_captured};
  if (agreement_) {
    enter_list();
  }
  if (!needs_preparing()) {
    attempt([&] { launch(); });
  }
}

std::string_view Calls::name_of_start() const {
  if (!checks()) {
    return preparing;
  }
  return plan().blocks() ? "start of " : "";  // Other back ends let some ranks start what the rest execute.
}

/// With checks it reaches no other rank, and votes only when it is first moved. So if the plan is destroyed before
/// that, the others get an error, and no message is left over. A back end that blocks votes at once, since the first
/// test() of its peers waits for that.
void Calls::launch() {
  Started& started = *started_;
  if (!started.must_agree) {
    advance(Advance::start);
    return;
  }
  if (plan().blocks() && agreement_->can_vote()) {
    started.round = agreement_->vote_for(call_);
  }
  if (keeps_its_input(started.task, options())) {
    begin_schedule();
    run(started.schedule, [&] {
      started.schedule->run_local_steps(options().stream);
      plan().workspace().end_work();  // The ranks may yet refuse the rest.
    });
  }
}

void Calls::refuse_start(const Error& cause) {
  const auto held = begin_call();
  refused_start_ = cause;
  if (agreement_ && checks()) {
    vote([&] { throw cause; });
    refused_start_ = refusal_of(state_.ranks().all.rank(), cause.code(), cause.what());
  }
  throw Error(*refused_start_);
}

void Calls::keep_while_started(std::shared_ptr<void> buffers) {
  const auto held = lock();
  if (started_) {
    started_->owner_of_buffers = std::move(buffers);
  }
}

bool Calls::needs_preparing() const { return started_->must_stop_sharing || !is_prepared(started_->task); }
bool Calls::will_block() const { return needs_preparing() || plan().blocks(); }

bool Calls::is_movable() const {
  try {
    const DeviceScope scope(state_.ranks().gpu);
    return !state_.is_in_forked_child() && is_capturing() == started_->is_captured;
  } catch (const Error&) {  // Its own next call will find the same.
    return false;
  }
}

bool Calls::has_agreed() {
  Started& started = *started_;
  if (started.must_agree && !started.round && agreement_->can_vote()) {
    started.round = agreement_->vote_for(call_);
  }
  if (started.must_agree && started.round && agreement_->is_counted(*started.round)) {
    started.must_agree = false;
    if (const std::optional<Error>& failure = agreement_->failure_of(*started.round)) {
      throw Error(*failure);
    }
  }
  return !started.must_agree;
}

void Calls::begin_schedule() {
  Started& started = *started_;
  if (started.schedule == nullptr) {
    started.schedule = &plan().ready(started.task);
    started.schedule->begin(started.buffers);
  }
}

void Calls::advance(Advance how) {
  begin_schedule();
  started_->is_running = true;
  bool is_over = false;
  run(started_->schedule, [&] {
    is_over = started_->schedule->advance(options().stream, how);
    if (is_over) {
      plan().workspace().end_work();
      buffers_.deliver(options().stream);
    }
  });
  if (is_over) {
    end(std::nullopt);
  }
}

void Calls::give_up_started() noexcept {
  Started& started = *started_;
  plan().keep_to_the_end(std::move(started.owner_of_buffers));
  attempt([&] {
    if (started.is_running) {
      plan().abandon();
      started.schedule->forgo_exchanges();
    } else if (started.round && !needs_preparing() && mpi_is_active()) {
      has_agreed();  // Unless this throws, the others may send, since they have this rank's vote.
      begin_schedule();
      started.schedule->forgo_exchanges();
    }
  });
}

void Calls::end(std::optional<Error> error) noexcept {
  started_->is_over = true;
  started_->must_agree = false;
  started_->error = std::move(error);
  leave_list();
}

void Calls::attempt(const std::function<void()>& work) noexcept {
  try {
    if (!started_->is_over) {
      const DeviceScope scope(state_.ranks().gpu);
      work();
    }
  } catch (...) {
    end(current_error());
  }
}

void Calls::move() noexcept {
  attempt([&] {
    if ((started_->has_joined || !will_block()) && has_agreed()) {
      advance(Advance::test);
    }
  });
}

void Calls::join() noexcept {
  attempt([&] {
    Started& started = *started_;
    if (!agreement_ || started.has_joined) {
      return;
    }
    take_turn(Place::started, will_block());
    if (started.is_over || !will_block()) {
      return;
    }
    while (!has_agreed()) {
      move_others(Place::started);
    }
    if (needs_preparing()) {
      if (!is_prepared(started.task)) {
        prepare_agreed(started.task);
      }
      if (std::exchange(started.must_stop_sharing, false) || !plan().claim_for_start()) {
        plan().stop_sharing();
      }
      state_.ranks().all.together([&] { expect_ready(started.task, started.buffers); });
    }
    started.has_joined = true;
  });
}

void Calls::finish() noexcept {
  join();
  while (!started_->is_over) {
    move();
    if (!started_->is_over && !move_others(Place::started) && started_->is_running) {
      attempt([&] { advance(Advance::wait); });
    }
  }
}

void Calls::push() noexcept {
  if (needs_preparing()) {
    join();
  } else {
    finish();
  }
}

bool Calls::has_started() {
  if (started_ && mpi_is_active()) {
    return true;
  }
  expect_usable();
  if (refused_start_) {
    throw Error(*std::exchange(refused_start_, std::nullopt));
  }
  if (!ended_in_test_) {
    fail(ErrorCode::invalid_state, "there is nothing to wait for or to test. Call start() first.");
  }
  return false;
}

void Calls::report_end() {
  const std::optional<Error> error = std::move(started_->error);
  started_.reset();
  refused_start_.reset();
  if (error) {
    throw Error(*error);
  }
}

bool Calls::test() {
  const Call held(*this);
  if (!has_started()) {
    return true;
  }
  join();
  move();
  if (!started_->is_over) {
    move_others(Place::started);
    return false;
  }
  report_end();
  ended_in_test_ = true;
  return true;
}

void Calls::wait() {
  const Call held(*this);
  if (has_started()) {
    finish();
    report_end();
  }
  ended_in_test_ = false;
}

}  // namespace dtfft::detail
