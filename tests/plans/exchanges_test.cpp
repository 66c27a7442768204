// Every way to run a plan gives the same answer.
#include <sys/resource.h>

#include <algorithm>

#include "support/mpi_main.hpp"
#include "support/on_device.hpp"
#include "support/plane_wave.hpp"

namespace dtfft::test {
namespace {

DTFFT_SUITE_ON_BOTH_DEVICES(Exchanges);

TEST_P(Exchanges, EveryBackEndRunsEveryOperation) {
  for (const std::string& backend : backends()) {
    const Case test{.dims = {10, 9, 8},
                    .kind = Kind::r2c,
                    .options = "ghost=1,1,2 batch=2 backend=" + backend + pencil(),
                    .convolve = true,
                    .transposes = 2};
    AnyPlan made = plan(test);
    EXPECT_TRUE(size_of() == 1 || made.report().backend == backend) << made.report().backend;
    check(test, made);
  }
}

TEST_P(Exchanges, Chunks) {
  std::vector<Case> cases;
  for (const std::string& backend : backends()) {
    for (const int chunks : {1, 2, 5}) {
      const std::string options = fmt::format("backend={} chunks={}", backend, chunks);
      cases.push_back({.dims = {12, 10, 14}, .options = options + slab(), .convolve = true});
      cases.push_back({.dims = {9, 7, 5}, .kind = Kind::r2c, .options = options + pencil(), .start_wait = true});
    }
  }
  check_each(cases, 5);
}

TEST_P(Exchanges, LargeBlocksCrossNodesInChunksUnasked) {
  if (size_of() != 2 && size_of() != 4) {
    GTEST_SKIP() << "Runs on 2 and 4 ranks.";
  }
  detail::test_hooks().node_of = [](int rank) { return 2 * rank / size_of(); };
  const Index z = (on_gpu() ? 256 : 32) * size_of() * size_of() / 4;
  AnyPlan made = plan({.dims = {64, 64, z}, .options = slab()});
  EXPECT_GE(made.report().chunks, 4);
  EXPECT_LE(plane_wave_error(made, {3, 59, z / 2 + 7}), error_bound(Precision::float64));
}

// The one mode that is kept on z lies in one row of the grid, and needs the points of all rows.
TEST_P(Exchanges, OneModeOnASplitAxis) {
  check({.dims = {6, 5, 7}, .options = "modes=5x3x1 spectrum=y_pencil backend=alltoall" + pencil()});
}

TEST_P(Exchanges, OnlyBlocksForOtherHostsCrossTheNetwork) {
  const Index far_ranks = size_of() - ranks_with_this_hostname();

  const Index n = 2 * size_of();
  Index sent = 0;
  for (const StepReport& step : plan({.dims = {4, n, n}, .options = slab()}).report().steps) {
    sent += step.network_bytes;
  }
  EXPECT_EQ(sent, far_ranks * 4 * 2 * 2 * 16);
}

TEST_P(Exchanges, UnevenNodes) {
  std::vector<Case> cases;
  for (const std::string& backend : backends()) {
    cases.push_back({.dims = {9, 8, 7}, .options = "ghost=1,1,1 backend=" + backend + pencil(), .nodes = {0, 0, 0, 1}});
    cases.push_back({.dims = {9, 8, 7}, .kind = Kind::r2c, .options = "backend=" + backend, .nodes = {0, 1, 0}});
  }
  check_each(cases, 2);
  check({.dims = {9, 8, 7}, .options = "backend=direct chunks=2", .rounds = 2, .nodes = {1, 1, 0}, .delay = 500});
}

TEST_P(Exchanges, LongMessagesGoInPieces) {
  std::vector<Case> cases;
  for (const std::string& backend : backends()) {
    for (const Index limit : {64, 1000}) {
      cases.push_back({.dims = {11, 9, 13}, .options = "backend=" + backend, .nodes = {0, 1}, .message_limit = limit});
    }
  }
  check_each(cases, 2);
}

TEST_P(Exchanges, BackToBackExecutionsWaitForSlowPeers) {
  for (const std::string& backend : backends()) {
    check({.dims = {8, 12, 12},
           .options = "ghost=0,1,1 backend=" + backend + (backend == "direct" ? pencil() : ""),
           .transposes = 1,
           .rounds = 3,
           .delay = 1000});
  }
  check({.dims = {8, 12, 12}, .options = "backend=direct" + slab(), .convolve = true, .rounds = 6, .delay = 1000});
}

TEST_P(Exchanges, TwoPlansAreInFlightAtOnce) {
  const Problem cube = problem({.dims = {12, 9, 10}});
  AnyPlan first = make_plan(cube);
  AnyPlan second = make_plan(cube);
  Job to_z(cube, first, MPI_COMM_WORLD, Operation::transpose(Space::x_pencil, Space::z_pencil), 1);
  Job to_x(cube, second, MPI_COMM_WORLD, Operation::transpose(Space::y_pencil, Space::x_pencil), 2);
  first.start(to_z.operation(), to_z.arguments());
  second.start(to_x.operation(), to_x.arguments());
  MPI_Barrier(MPI_COMM_WORLD);
  second.wait();
  first.wait();
  EXPECT_EQ(to_z.faults(), "");
  EXPECT_EQ(to_x.faults(), "");
}

TEST_P(Exchanges, SubCommunicatorsHaveNoCrosstalk) {
  const int side = rank_in() % 2;
  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, side, -rank_in(), &half);
  for (MPI_Comm comm : {MPI_COMM_WORLD, half}) {
    int received = -1;
    MPI_Request wildcard = MPI_REQUEST_NULL;
    MPI_Irecv(&received, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, comm, &wildcard);
    check({.dims = {8 + side, 7, 9 - side}, .options = comm == half ? "backend=p2p" : "", .comm = half});
    MPI_Send(&side, 1, MPI_INT, rank_in(comm), 0, comm);
    MPI_Wait(&wildcard, MPI_STATUS_IGNORE);
    EXPECT_EQ(received, side);
  }
  MPI_Comm_free(&half);
}

TEST_P(Exchanges, SmallSharedMemoryTakesAnotherBackEnd) {
  if (on_gpu() || size_of() == 1) {
    GTEST_SKIP() << "Uses no shared memory.";
  }
  detail::test_hooks().shared_memory_bytes = Index{4 * size_of() + 4} << 20;
  EXPECT_EQ(plan({.dims = {16, 16, 16}}).report().backend, "direct");
  EXPECT_NE(plan({.dims = {16, 16, 16}, .options = "batch=2048"}).report().backend, "direct");
  expect_refused({.dims = {16, 16, 16}, .options = "batch=2048 backend=direct"}, {"direct", "/dev/shm"});
  detail::test_hooks().shared_memory_bytes = 0;
  check({.dims = {8, 8, 8}, .options = "ghost=1,1,1", .transposes = 2});
}

TEST_P(Exchanges, AnOperationThatOutgrowsSharedMemoryMovesToMessages) {
  if (on_gpu() || size_of() == 1) {
    GTEST_SKIP() << "Needs a shared window.";
  }
  const Case test{.dims = {12, 12, 12}, .options = "modes=2x2x2", .transposes = all_transposes};
  const Problem few_modes = problem(test);
  AnyPlan made = make_plan(few_modes);
  EXPECT_EQ(made.report().backend, "direct");
  detail::test_hooks().shared_memory_bytes = 0;
  EXPECT_EQ(faults_of(test, few_modes, made), "");
  EXPECT_EQ(made.report().backend, "p2p");
}

TEST_P(Exchanges, WhatWasPreparedStaysSoOnTheNextBackEnd) {
  if (on_gpu() || size_of() == 1) {
    GTEST_SKIP() << "Needs a shared window.";
  }
  const Problem few_modes = problem({.dims = {12, 12, 12}, .options = "modes=2x2x2"});
  AnyPlan made = make_plan(few_modes);
  made.prepare(Operation::convolve());
  detail::test_hooks().shared_memory_bytes = 0;
  made.prepare(Operation::transpose(Space::x_pencil, Space::z_pencil));
  EXPECT_EQ(made.report().backend, "p2p");

  Job job(few_modes, made, MPI_COMM_WORLD, Operation::convolve(), 1);
  std::string done;
  detail::test_hooks().fails = [&](std::string_view what) { return (done += what).empty(); };
  made.execute(job.operation(), job.arguments());
  detail::test_hooks().fails = nullptr;
  EXPECT_EQ(done, "");
  EXPECT_EQ(job.faults(), "");
}

TEST_P(Exchanges, AWindowThatOneRankMayNotMapIsNotMade) {
  if (on_gpu() || size_of() == 1) {
    GTEST_SKIP() << "Needs a shared window.";
  }
  rlimit before{};
  getrlimit(RLIMIT_FSIZE, &before);
  const rlimit low{rank_in() == 0 ? rlim_t{8} << 20 : before.rlim_cur, before.rlim_max};
  setrlimit(RLIMIT_FSIZE, &low);
  EXPECT_EQ(plan({.dims = {8, 8, 8}, .options = "batch=2048"}).report().backend, "p2p");
  expect_refused({.dims = {8, 8, 8}, .options = "batch=2048 backend=direct"}, {"direct", "ulimit"});
  setrlimit(RLIMIT_FSIZE, &before);
}

TEST_P(Exchanges, ProfileNamesTheSameStepsEverywhere) {
  const Problem small = problem({.dims = {5, 3, 2}});
  AnyPlan made = make_plan(small);
  Job job(small, made, MPI_COMM_WORLD, Operation::forward(), 1);
  std::string names;
  for (const StepTime& step : made.profile(job.operation(), job.arguments())) {
    names += step.name + '\n';
  }
  EXPECT_NE(names, "");
  EXPECT_TRUE(same_everywhere(names)) << names;
  EXPECT_EQ(job.faults(), "");
}

}  // namespace
}  // namespace dtfft::test
