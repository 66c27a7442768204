// A forked child has a copy of each plan, with which it must not harm its parent.
#include <sys/wait.h>
#include <unistd.h>

#include "support/on_device.hpp"

namespace dtfft::test {
namespace {

DTFFT_SUITE_ON_BOTH_DEVICES(Forks);

bool holds_in_a_child(const std::function<bool()>& claim) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    _exit(claim() ? 0 : 1);
  }
  int status = -1;
  return waitpid(child, &status, 0) == child && status == 0;
}

TEST_P(Forks, AChildThatCallsAndDestroysItsCopyHarmsNobody) {
  for (const std::string& backend : backends()) {
    SCOPED_TRACE(backend);
    const Problem cube = problem({.dims = {9, 12, 12}, .options = "threads=2 backend=" + backend});
    std::optional<AnyPlan> made = make_plan(cube);
    Job job(cube, *made, MPI_COMM_WORLD, Operation::forward(), 1);
    const Arguments arguments = job.arguments();
    EXPECT_TRUE(holds_in_a_child([&] {
      const std::optional<Error> error = error_of([&] { made->execute(job.operation(), arguments); });
      made.reset();
      return size_of() == 1 && !on_gpu() ? !error : error && error->code() == ErrorCode::invalid_state;
    }));
    made->start(job.operation(), arguments);
    EXPECT_TRUE(holds_in_a_child([&] {
      made.reset();
      return true;
    }));
    made->wait();
    EXPECT_EQ(job.faults(), "");
  }
}

TEST(ForkedThreads, AChildRunsAPlanOfOneRankWithoutItsThreads) {
  const Problem cube = problem_of({.dims = {24, 20, 18}, .options = "threads=3", .comm = MPI_COMM_SELF});
  AnyPlan made = make_plan(cube, MPI_COMM_SELF);
  for (const Operation operation : {Operation::forward(), Operation::convolve()}) {
    Job job(cube, made, MPI_COMM_SELF, operation, 1);
    EXPECT_TRUE(holds_in_a_child([&] {
      made.execute(operation, job.arguments());
      return job.faults().empty();
    }));
  }
}

}  // namespace
}  // namespace dtfft::test
