// A trial that fails or stalls on one rank ends on all, leaves nothing in flight, and lets the next candidate run.
#include <gmock/gmock.h>

#include "plans/faulty_mpi.hpp"
#include "runtime/mpi/unsettled.hpp"
#include "support/on_device.hpp"

namespace dtfft::test {
namespace {

class FailingTrials : public OnDevice {
 protected:
  void TearDown() override { mpi_misbehaves = nullptr; }

  static bool is_last_rank() { return rank_in() == size_of() - 1; }

  /// Whether all that earlier plans have left to MPI ends.
  static bool all_settles() {
    int tries = 0;
    while (largest_of(detail::release_settled() ? 0 : 1) > 0 && ++tries < 1000) {
    }
    return tries < 1000;
  }

  /// Measures under the test's fault, which must fire and be named in the log, and checks the winner without it.
  /// Blocks have 32 KiB or more, so that MPI reads them from the sender's memory only once a receive has matched.
  std::string winner_with(const std::string& options, const std::string& reason) {
    SCOPED_TRACE(options + ": " + reason);
    const Case test{.dims = {32, 24, 24}, .options = "transforms=none,none,dft effort=patient log=tune " + options};
    fired_ = 0;
    testing::internal::CaptureStderr();
    std::optional<AnyPlan> made;
    const std::optional<Error> error = error_of([&] { made = plan(on_gpu() ? with_one_kernel(test) : test); });
    const std::string log = testing::internal::GetCapturedStderr();
    mpi_misbehaves = nullptr;
    detail::test_hooks().before_step = nullptr;
    detail::test_hooks().fails = nullptr;
    if (error) {
      ADD_FAILURE() << error->what() << '\n' << log;
      return "";
    }
    EXPECT_GT(largest_of(fired_), 0) << "No fault was injected.";
    if (rank_in() == 0) {
      EXPECT_THAT(log, testing::ContainsRegex("dropped: [^\n]*" + reason));
    }
    check(test, *made);
    std::string backend = made->report().backend;
    made.reset();
    EXPECT_TRUE(all_settles());
    return backend;
  }

  /// Makes the call of this number fail, counted from 0.
  void fail_once(std::string_view name, int number, bool here) {
    mpi_misbehaves = [=, this, seen = 0](std::string_view call) mutable {
      return here && call == name && seen++ == number && ++fired_ > 0;
    };
  }

  int fired_ = 0;

 private:
  static Case with_one_kernel(Case test) {
    test.options += " engine=cufft fusion=none kernel=tiled:32x8+1 graph=off";
    return test;
  }
};
INSTANTIATE_TEST_SUITE_P(Cpu, FailingTrials, testing::Values(Device::cpu));
INSTANTIATE_TEST_SUITE_P(Cuda, FailingTrials, testing::Values(Device::cuda));

// The early calls are in the check of a candidate, and the late one in its timing.
TEST_P(FailingTrials, AMessageThatMpiRefusesDropsOneCandidate) {
  for (const std::string call : {"MPI_Irecv", "MPI_Isend"}) {
    for (const auto& [number, on_all] : {std::pair{0, false}, {1, true}, {3, false}, {70, false}}) {
      fail_once(call, number, on_all || is_last_rank());
      EXPECT_EQ(winner_with("backend=p2p" + slab(), call + " failed"), "p2p");
    }
  }
}

TEST_P(FailingTrials, ACollectiveThatMpiRefusesDropsOneCandidate) {
  for (const int number : {0, 5}) {
    fail_once("MPI_Ialltoallv", number, is_last_rank());
    EXPECT_EQ(winner_with("backend=alltoall gpu_aware_mpi=off" + slab(), "all-to-all failed"), "alltoall");
  }
}

TEST_P(FailingTrials, AnMpiThatStallsOnOneRankLeavesDirect) {
  detail::test_hooks().stall_seconds = 2;
  mpi_misbehaves = [&](std::string_view call) { return is_last_rank() && call == "MPI_Testsome" && ++fired_ > 0; };
  detail::test_hooks().spoils = [](std::string_view choice) { return contains(choice, "nccl"); };
  EXPECT_EQ(winner_with("chunks=1 gpu_aware_mpi=off" + slab(), "it stalled"), "direct");
}

TEST_P(FailingTrials, MessagesThatAreNeverTakenDoNotReachALaterCandidate) {
  detail::test_hooks().stall_seconds = 2;
  bool is_first_trial = true;
  mpi_misbehaves = [&](std::string_view call) {
    return is_first_trial && is_last_rank() && call == "MPI_Irecv" && ++fired_ > 0;
  };
  const Case test{.dims = {6, 6, 6}, .options = "effort=measure backend=p2p" + slab()};
  Problem small = problem(test);
  small.options.progress = [&](std::string_view /*task*/, int /*done*/, int /*total*/) {
    is_first_trial = fired_ == 0;
  };
  std::optional<AnyPlan> made = make_plan(small);
  EXPECT_GT(largest_of(fired_), 0);
  check(test, *made);

  int left_over = 0;
  std::vector<char> bytes(1 << 16);
  for (int found = 1; found != 0; left_over += found) {
    MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, made->communicator(), &found, MPI_STATUS_IGNORE);
    if (found != 0) {
      MPI_Recv(bytes.data(), static_cast<int>(bytes.size()), MPI_BYTE, MPI_ANY_SOURCE, MPI_ANY_TAG,
               made->communicator(), MPI_STATUS_IGNORE);
    }
  }
  EXPECT_EQ(left_over > 0, is_last_rank());
  made.reset();
  EXPECT_TRUE(all_settles());
}

// On 3 ranks, direct reaches the second node by p2p or NCCL.
TEST_P(FailingTrials, AStepThatFailsOnOneRankDropsOneCandidate) {
  detail::test_hooks().node_of = [](int rank) { return rank / 2; };
  for (const std::string& backend : backends()) {
    for (const int failing : {0, 2}) {
      detail::test_hooks().before_step = [&, step = 0]() mutable {
        if (rank_in() == 1 && step++ == failing && ++fired_ > 0) {
          throw Error(ErrorCode::gpu, "an injected failure.");
        }
      };
      EXPECT_EQ(winner_with("chunks=2 gpu_aware_mpi=off backend=" + backend, "an injected failure"), backend);
    }
  }
}

TEST_P(FailingTrials, AStreamThatWaitsForALostSignalIsFreed) {
  if (!on_gpu()) {
    GTEST_SKIP() << "Only a GPU waits on a stream.";
  }
  detail::test_hooks().stall_seconds = 2;
  detail::test_hooks().node_of = [](int rank) { return rank / 2; };
  detail::test_hooks().fails = [&](std::string_view what) {
    return rank_in() == 1 && what == "losing a GPU's Signal" && fired_++ == 0;
  };
  EXPECT_EQ(winner_with("chunks=1 backend=direct", "it stalled"), "direct");
}

TEST_P(FailingTrials, IfEveryCandidateFailsAllRanksHearWhy) {
  detail::test_hooks().before_step = [&] {
    if (is_last_rank() && ++fired_ > 0) {
      throw Error(ErrorCode::gpu, "an injected failure.");
    }
  };
  const auto error = error_of([&] { plan({.dims = {8, 8, 8}, .options = "effort=measure backend=p2p"}); });
  EXPECT_GT(largest_of(fired_), 1);
  EXPECT_TRUE(error && contains(error->what(), "an injected failure"));
  EXPECT_TRUE(same_everywhere(error ? error->what() : ""));
  EXPECT_TRUE(all_settles());
}

}  // namespace
}  // namespace dtfft::test
