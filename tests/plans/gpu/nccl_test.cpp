// How plans start, share and give up NCCL's communicators.
#include <dtfft/buffer.hpp>
#include <dtfft/system.hpp>

#include "support/on_device.hpp"

namespace dtfft::test {
namespace {

class Nccl : public OnDevice {
 protected:
  void SetUp() override {
    OnDevice::SetUp();
    if (IsSkipped() || size_of() == 1 || backends().back() != "nccl") {
      GTEST_SKIP() << "Needs NCCL between ranks.";
    }
  }

  /// Counts the communicators that are started from now on.
  void count_starts() {
    detail::test_hooks().fails = [this](std::string_view what) {
      starts_ += what == "starting NCCL" ? 1 : 0;
      return false;
    };
  }

  const Case pinned_{.dims = {9, 12, 12}, .options = "backend=nccl"};
  int starts_ = 0;
};
INSTANTIATE_TEST_SUITE_P(Cuda, Nccl, testing::Values(Device::cuda));

TEST_P(Nccl, PlansAndTrialsShareOneCommunicator) {
  count_starts();
  const Case measured{.dims = {8, 8, 8}, .options = "backend=nccl effort=patient"};
  std::optional<AnyPlan> first = plan(measured);
  std::optional<AnyPlan> second = plan(pinned_);
  EXPECT_EQ(starts_, 1);
  check(measured, *first);
  first.reset();
  check(pinned_, *second);

  if (rank_in() == 0) {
    second.reset();
  }
  check(pinned_);
  EXPECT_EQ(starts_, 2);
}

TEST_P(Nccl, ATrialThatFailsSparesTheCommunicatorOfAnEarlierPlan) {
  AnyPlan earlier = plan(pinned_);
  int fired = 0;
  detail::test_hooks().fails = [&](std::string_view what) {
    return rank_in() == 0 && what == "an NCCL exchange" && fired++ == 1;
  };
  check({.dims = {8, 8, 8}, .options = "backend=nccl effort=measure"});
  EXPECT_GT(largest_of(fired), 1);
  check(pinned_, earlier);
}

TEST_P(Nccl, APlanThatStartsAnOperationHasACommunicatorToItself) {
  count_starts();
  const Problem cube = problem(pinned_);
  AnyPlan first = make_plan(cube);
  AnyPlan second = make_plan(cube);
  Job forward(cube, first, MPI_COMM_WORLD, Operation::forward(), 1);
  Job backward(cube, second, MPI_COMM_WORLD, Operation::backward(), 2);
  for (int round = 0; round < 2; ++round) {
    forward.output().upload();
    one_rank_at_a_time([&] { first.start(forward.operation(), forward.arguments()); });
    second.execute(backward.operation(), backward.arguments());
    first.wait();
    EXPECT_EQ(forward.faults() + backward.faults(), "");
    EXPECT_EQ(starts_, 2);
  }
}

TEST_P(Nccl, AutoGoesOnWithoutItIfItCannotStartOrConnect) {
  detail::test_hooks().node_of = [](int rank) { return rank; };
  for (const std::string_view step : {"starting NCCL", "connecting NCCL"}) {
    int fired = 0;
    detail::test_hooks().fails = [&](std::string_view what) {
      fired += what == step ? 1 : 0;
      return what == step && rank_in() == size_of() - 1;
    };
    expect_refused(pinned_, {"NCCL cannot", "injected"}, ErrorCode::unsupported);
    const Case test{.dims = {9, 12, 12}, .options = "gpu_aware_mpi=off"};
    AnyPlan made = plan(test);
    EXPECT_EQ(made.report().backend, "p2p");
    EXPECT_EQ(fired, 2);
    check(test, made);
    detail::test_hooks().fails = nullptr;
  }
}

TEST_P(Nccl, StartingHasATimeLimit) {
  detail::test_hooks().nccl_seconds = 0;
  expect_refused(pinned_, {"NCCL cannot start", "over 0 s"});
  detail::test_hooks().nccl_seconds = -1;
  check(pinned_);
}

TEST_P(Nccl, RanksRecordAGraphTogetherIfOneHasNewBuffers) {
  const Problem cube = problem({.dims = {9, 12, 12}, .options = "backend=nccl graph=on"});
  AnyPlan made = make_plan(cube);
  Job first(cube, made, MPI_COMM_WORLD, Operation::forward(), 1);
  Job second(cube, made, MPI_COMM_WORLD, Operation::forward(), 1);
  std::vector<bool> recorded;
  detail::test_hooks().before_step = [&] { recorded.back() = true; };
  for (int round = 0; round < 4; ++round) {
    Job& job = rank_in() == 0 && round % 2 == 1 ? second : first;
    job.output().upload();
    recorded.push_back(false);
    made.execute(job.operation(), job.arguments());
    EXPECT_EQ(job.faults(), "");
  }
  detail::test_hooks().before_step = nullptr;
  EXPECT_EQ(recorded, std::vector({true, true, false, false}));
}

TEST_P(Nccl, AFailureInsideNcclIsAnErrorAndEndsThePlan) {
  AnyPlan failing = plan({.dims = {8, 8, 8}, .options = "backend=nccl"});
  const auto field = [&](Space space) { return Buffer<double>(Device::cuda, 2 * failing.layout(space).size); };
  const Buffer<double> in = field(Space::physical);
  Buffer<double> out = field(Space::spectral);
  detail::test_hooks().fails = [](std::string_view what) { return what == "an NCCL exchange"; };
  for (const ErrorCode expected : {ErrorCode::gpu, ErrorCode::invalid_state}) {
    try {
      failing.execute(Operation::forward(), {in.data(), out.data()});
      ADD_FAILURE() << "The failure went unnoticed.";
    } catch (const Error& error) {
      EXPECT_EQ(error.code(), expected) << error.what();
    }
  }
}

TEST_P(Nccl, RanksThatShareAGpuDoNotGetNccl) {
  if (gpu_count() >= size_of()) {
    GTEST_SKIP() << "Needs more ranks than GPUs.";
  }
  const std::string host = std::getenv("NCCL_HOSTID");
  unsetenv("NCCL_HOSTID");
  const Case test{.dims = {8, 8, 8}};
  AnyPlan made = plan(test);
  EXPECT_EQ(made.report().backend, "direct");
  check(test, made);
  expect_refused({.dims = test.dims, .options = "backend=nccl"}, {"nccl", "GPU"});
  setenv("NCCL_HOSTID", host.c_str(), 1);
}

}  // namespace
}  // namespace dtfft::test
