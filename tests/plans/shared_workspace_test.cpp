// Plans with workspace=shared use one workspace in turns, whatever their sizes and lifetimes.
#include <unistd.h>

#include "support/on_device.hpp"

namespace dtfft::test {
namespace {

class SharedWorkspaces : public OnDevice {
 protected:
  static Case sharing(Index length, const std::string& options = "") {
    return {.dims = {length, length, length}, .options = "workspace=shared in_place=true spectrum=x_pencil " + options};
  }

  /// How often `work` allocates a workspace that the ranks map.
  static int mappings_in(const std::function<void()>& work) {
    int count = 0;
    detail::test_hooks().fails = [&](std::string_view what) {
      count += what == "allocating a shared window" ? 1 : 0;
      return false;
    };
    work();
    detail::test_hooks().fails = nullptr;
    return count;
  }
};
INSTANTIATE_TEST_SUITE_P(Cpu, SharedWorkspaces, testing::Values(Device::cpu));
INSTANTIATE_TEST_SUITE_P(Cuda, SharedWorkspaces, testing::Values(Device::cuda));

TEST_P(SharedWorkspaces, SmallerPlansAllocateNothingAndKeepDirect) {
  AnyPlan first = plan(sharing(24));
  std::optional<AnyPlan> second;
  EXPECT_EQ(mappings_in([&] { second = plan(sharing(12)); }), 0);
  EXPECT_EQ(second->report().backend, "direct");
  check(sharing(12), *second);
  check(sharing(24), first);
}

TEST_P(SharedWorkspaces, EarlierPlansFollowAsItGrows) {
  Case with_halo = sharing(8, "ghost=6,6,6");
  with_halo.delay = 100;
  const std::vector<Case> cases{sharing(6, "backend=p2p"), with_halo, sharing(12), sharing(16, "backend=alltoall")};
  std::vector<AnyPlan> plans;
  for (const Case& test : cases) {
    plans.push_back(plan(test));
    for (std::size_t i = 0; i < plans.size(); ++i) {
      check(cases[i], plans[i]);
    }
  }
}

TEST_P(SharedWorkspaces, EachRankDestroysItsPlansWhenItLikes) {
  for (const Index length : {8, 16}) {
    std::optional<AnyPlan> first = plan(sharing(12));
    if (rank_in() == 0) {
      first.reset();
    }
    AnyPlan second = plan(sharing(length));
    AnyPlan third = plan(sharing(length + 2));
    first.reset();
    check(sharing(length), second);
    check(sharing(length + 2), third);
  }
}

TEST_P(SharedWorkspaces, ACallWhileAnotherPlanIsStartedIsAnError) {
  const Problem small = problem(sharing(8));
  const Problem large = problem(sharing(16));
  AnyPlan first = make_plan(small);
  Job started(small, first, MPI_COMM_WORLD, Operation::forward(), 1);
  first.start(started.operation(), started.arguments());
  AnyPlan second = make_plan(large);  // It must leave the started operation its memory.
  Job refused(large, second, MPI_COMM_WORLD, Operation::forward(), 2);
  const Words words{"workspace=shared", "wait()"};
  expect_shared_error([&] { second.execute(refused.operation(), refused.arguments()); }, words,
                      ErrorCode::invalid_state);
  expect_error(error_of([&] { second.start(refused.operation(), refused.arguments()); }), words);

  if (rank_in() > 0) {
    first.wait();
  }
  expect_shared_error([&] { second.execute(refused.operation(), refused.arguments()); }, words);
  if (rank_in() == 0) {
    first.wait();
  }
  second.execute(refused.operation(), refused.arguments());
  EXPECT_EQ(started.faults(), "");
  EXPECT_EQ(refused.faults(), "");
}

TEST_P(SharedWorkspaces, ASlowRankKeepsWhatItIsStillReading) {
  const Problem cube = problem(sharing(12, "check=false graph=off"));
  AnyPlan first = make_plan(cube);
  AnyPlan second = make_plan(cube);
  Job one(cube, first, MPI_COMM_WORLD, Operation::forward(), 1);
  Job other(cube, second, MPI_COMM_WORLD, Operation::forward(), 2);
  detail::test_hooks().before_step = [] { usleep(rank_in() == 0 ? 5000 : 0); };
  first.execute(one.operation(), one.arguments());
  second.execute(other.operation(), other.arguments());
  detail::test_hooks().before_step = nullptr;
  EXPECT_EQ(one.faults(), "");
  EXPECT_EQ(other.faults(), "");
}

TEST_P(SharedWorkspaces, APlanThatCannotGrowItLeavesItToTheOthers) {
  AnyPlan first = plan(sharing(8, "backend=direct"));
  bool has_failed = false;
  detail::test_hooks().fails = [&](std::string_view what) {
    return what.starts_with("allocating") && !std::exchange(has_failed, true);
  };
  expect_refused(sharing(16, "backend=direct"), {"injected"});
  detail::test_hooks().fails = nullptr;
  check(sharing(8), first);
}

TEST_P(SharedWorkspaces, MessagesThatWereGivenUpReachNoOtherField) {
  if (size_of() == 1) {
    GTEST_SKIP() << "One rank has no messages.";
  }
  const Problem cube = problem(sharing(12, "backend=alltoall gpu_aware_mpi=off check=false"));
  AnyPlan survivor = plan(sharing(12));
  std::optional<AnyPlan> given_up = make_plan(cube);
  Job job(cube, *given_up, MPI_COMM_WORLD, Operation::forward(), 1);
  given_up->start(job.operation(), job.arguments());
  given_up.reset();
  expect_shared_error([&] { survivor.execute(job.operation(), job.arguments()); }, {"given up", "Create"});
  check(sharing(12));
}

}  // namespace
}  // namespace dtfft::test
