#include "support/calling.hpp"

#include <fmt/format.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>

#include "support/on_device.hpp"

namespace dtfft::test {
namespace {

constexpr unsigned seconds_for_child = 60;

void run_call(const Case& test, AnyPlan& plan, Operation operation, const Arguments& arguments) {
  if (test.start_wait) {
    plan.start(operation, arguments);
    for (Index tests = (test.seed + rank_in(test.comm)) % 3; tests > 0; --tests) {
      plan.test();
    }
    plan.wait();
  } else if (test.profiled) {
    plan.profile(operation, arguments);
  } else {
    plan.execute(operation, arguments);
  }
}

/// Other errors are thrown on.
bool is_refused(const std::function<void()>& call) {
  const std::optional<Error> error = error_of(call);
  if (error && error->code() != ErrorCode::invalid_argument && error->code() != ErrorCode::mismatch) {
    throw Error(*error);
  }
  return error.has_value();
}

/// Makes the Job's call, which one rank gets wrong, or in whose place it makes the `next` one. That the inputs are
/// unharmed shows when both run later.
std::string faults_of_mistake(const Case& test, AnyPlan& plan, Job& job, Job& next, Random& random) {
  const Index culprit = random.between(0, size_of(test.comm) - 1);
  const bool skips_a_call = random.one_in(2) && size_of(test.comm) > 1 && next.operation() != job.operation();
  const bool loses_output = random.one_in(2);
  const bool only_prepares = random.one_in(4);

  Job& called = rank_in(test.comm) == culprit && skips_a_call ? next : job;
  Arguments arguments = called.arguments();
  if (rank_in(test.comm) == culprit && !skips_a_call) {
    if (loses_output && !only_prepares && plan.layout(job.operation().to).volume() > 0) {
      arguments.out = nullptr;
      arguments.out_fields = nullptr;
    } else {
      arguments.fields = 0;
    }
  }
  const auto call = [&] {
    if (only_prepares) {
      plan.prepare(called.operation(), arguments);
    } else {
      run_call(test, plan, called.operation(), arguments);
    }
  };
  if (is_refused(call)) {
    return "";
  }
  return fmt::format("\nRank {} got the {} wrong, and this rank had no error.", culprit, to_string(job.operation()));
}

bool child_is_served(const Case& test, AnyPlan& plan, Job& job, bool is_alone) {
  const std::optional<Error> error = error_of([&] { plan.execute(job.operation(), job.arguments()); });
  if (is_alone && plan.options().device == Device::cpu) {
    const bool may_fail = job.has_aliases() || test.tight_workspace;
    return error ? may_fail && error->code() != ErrorCode::invalid_state : job.faults().empty();
  }
  return error && error->code() == ErrorCode::invalid_state;
}

/// Harm to the parent shows in the calls that follow.
std::string faults_of_child(const Case& test, AnyPlan& plan, Job& job) {
  const bool is_alone = size_of(test.comm) == 1;
  const pid_t child = fork();
  if (child == 0) {
    alarm(seconds_for_child);
    const bool is_served = child_is_served(test, plan, job, is_alone);
    { const AnyPlan destroyed = std::move(plan); }
    std::_Exit(is_served ? 0 : 1);
  }
  int status = -1;
  if (child > 0 && waitpid(child, &status, 0) == child && status == 0) {
    return "";
  }
  return fmt::format("\nA forked child that called the {} ended with status {}.", to_string(job.operation()), status);
}

}  // namespace

std::string faults_of_calls(const Case& test, AnyPlan& plan, std::vector<Job>& jobs) {
  std::string found = test.forks ? faults_of_child(test, plan, jobs.front()) : "";
  Random random(test.seed);
  std::vector<bool> refused(jobs.size());
  // Nothing of the test's own holds the ranks together between these executions.
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    Job& job = jobs[i];
    if (test.mistakes && random.one_in(2)) {
      found += faults_of_mistake(test, plan, job, i + 1 < jobs.size() ? jobs[i + 1] : job, random);
    }
    const auto call = [&] { run_call(test, plan, job.operation(), job.arguments()); };
    if (job.has_aliases() && !plan.options().preserve_input) {
      refused[i] = is_refused(call);
    } else {
      call();
    }
  }
  plan.synchronize();
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    if (largest_of(refused[i] ? 1 : 0, test.comm) == 0) {
      found += jobs[i].faults();
    } else if (!refused[i] || !jobs[i].input().unchanged()) {
      found +=
          fmt::format("\nA rank refused the aliases of the {}, but this one went on.", to_string(jobs[i].operation()));
    }
  }
  return found;
}

}  // namespace dtfft::test
