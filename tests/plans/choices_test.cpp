// Every way to run a plan gives the same answer, and pins, the environment and measurement decide as promised.
#include <sys/resource.h>

#include <algorithm>
#include <fstream>

#include "support/on_device.hpp"
#include "support/plane_wave.hpp"

namespace dtfft::test {
namespace {

DTFFT_SUITE_ON_BOTH_DEVICES(Exchanges);
DTFFT_SUITE_ON_BOTH_DEVICES(Workspaces);
DTFFT_SUITE_ON_BOTH_DEVICES(Tuning);

std::string slab() { return fmt::format(" grid=1x{}", size_of()); }

/// A grid with two exchanges, if the rank count has one.
std::string pencil() { return size_of() % 2 == 0 ? fmt::format(" grid=2x{}", size_of() / 2) : slab(); }

bool contains(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

std::string contents(const std::string& path) {
  std::string text;
  std::getline(std::ifstream(path), text, '\0');
  return text;
}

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
  std::array<char, MPI_MAX_PROCESSOR_NAME> host{};
  int length = 0;
  MPI_Get_processor_name(host.data(), &length);
  std::vector<decltype(host)> hosts(size_of());
  MPI_Allgather(host.data(), host.size(), MPI_CHAR, hosts.data(), host.size(), MPI_CHAR, MPI_COMM_WORLD);
  const Index far_ranks = size_of() - std::ranges::count(hosts, host);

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

/// The bytes of the largest share that any rank has, in any space.
Index local_field(const Problem& problem, const AnyPlan& plan) {
  Index bytes = 0;
  for (const Space space : problem.spaces()) {
    bytes = std::max(bytes, plan.layout(space).volume() * problem.element_bytes(space));
  }
  return largest_of(bytes);
}

TEST_P(Workspaces, StayWithinTwoLocalFields) {
  const auto expect_at_most = [](Index fields, Kind kind, const std::string& options) {
    const Problem cube = problem({.dims = {46, 24, 24}, .kind = kind, .options = "chunks=1 " + options});
    const AnyPlan made = make_plan(cube);
    const Index bound = fields * local_field(cube, made) * 21 / 20;  // Padded pitches get 5%.
    EXPECT_LE(made.report().workspace_bytes, bound) << options;
    EXPECT_LE(made.report(Operation::backward()).workspace_bytes, bound) << options;
    EXPECT_LE(made.workspace_bytes(), bound) << options;
  };
  expect_at_most(1, Kind::c2c, "backend=direct" + slab());
  expect_at_most(2, Kind::r2c, "backend=direct" + pencil());
  expect_at_most(2, Kind::r2c, "backend=alltoall" + slab());
  expect_at_most(2, Kind::c2c, "backend=p2p in_place=true" + pencil());
}

TEST_P(Workspaces, TwoPlansShareTheCallers) {
  const Problem cube = problem({.dims = {12, 10, 9}, .kind = Kind::r2c, .options = "workspace=caller"});
  const Problem sheet = problem({.dims = {25, 31}, .options = "workspace=caller batch=2"});
  AnyPlan first = make_plan(cube);
  AnyPlan second = make_plan(sheet);
  EXPECT_TRUE(size_of() == 1 || first.report().backend != "direct");
  Guarded workspace(GetParam(), std::max(first.workspace_bytes(), second.workspace_bytes()));
  first.set_workspace(workspace.data(), workspace.bytes());
  second.set_workspace(workspace.data(), workspace.bytes());
  for (const Operation operation : {Operation::forward(), Operation::backward()}) {
    Job one(cube, first, MPI_COMM_WORLD, operation, 1);
    Job other(sheet, second, MPI_COMM_WORLD, operation, 2);
    first.execute(operation, one.arguments());
    second.execute(operation, other.arguments());
    EXPECT_EQ(one.faults(), "");
    EXPECT_EQ(other.faults(), "");
  }
  EXPECT_TRUE(workspace.guards_intact());
}

TEST_P(Workspaces, TheCallersIsCheckedWithBothSizes) {
  const Problem cube = problem({.dims = {12, 12, 12}, .kind = Kind::r2c, .options = "workspace=caller modes=8x8x8"});
  AnyPlan made = make_plan(cube);
  const Index needed = made.workspace_bytes();
  Guarded workspace(GetParam(), needed);
  const Index given = rank_in() == 0 ? needed - 16 : needed;
  expect_shared_error([&] { made.set_workspace(workspace.data(), given); },
                      {std::to_string(needed), std::to_string(given)}, ErrorCode::invalid_argument);
  Job job(cube, made, MPI_COMM_WORLD, Operation::backward(), 1);
  expect_error(error_of([&] { made.execute(job.operation(), job.arguments()); }), {"workspace"});
  if (size_of() > 1) {
    expect_refused({.dims = {8, 8, 8}, .options = "workspace=caller backend=direct"}, {"direct", "workspace"});
  }
}

TEST_P(Workspaces, TheLimitHolds) {
  Case test{.dims = {24, 24, 24}, .kind = Kind::r2c, .options = "modes=16x16x16"};
  const Index needed = largest_of(plan(test).workspace_bytes());
  expect_refused({.dims = {8, 8, 8}, .kind = test.kind, .options = "modes=6x6x6 max_workspace=16"},
                 {"max_workspace", "16"});
  test.options +=
      fmt::format(" kernel=tiled:32x8+1 max_workspace={} effort={}", needed, size_of() == 2 ? "measure" : "estimate");
  AnyPlan made = plan(test);
  EXPECT_LE(made.workspace_bytes(), needed);
  check(test, made);
}

TEST_P(Tuning, TheEnvironmentFillsWhatIsUnset) {
  const ScopedVariable backend("DTFFT_BACKEND", " AllToAll ");
  const ScopedVariable threads("DTFFT_THREADS", "2");
  const AnyPlan made = plan({.dims = {8, 8, 8}});
  EXPECT_TRUE(made.options().backend == Backend::alltoall && made.options().threads == 2);
  EXPECT_TRUE(size_of() == 1 || made.report().backend == "alltoall");
  EXPECT_TRUE(plan({.dims = {8, 8, 8}, .options = "backend=p2p"}).options().backend == Backend::p2p);
  const ScopedVariable effort("DTFFT_EFFORT", rank_in() == size_of() - 1 ? "heroic" : "estimate");
  expect_refused({.dims = {8, 8, 8}}, {"DTFFT_EFFORT", "heroic", "patient"}, ErrorCode::invalid_argument);
}

TEST_P(Tuning, OnlyRankZeroLogsAndOnlyWhenAsked) {
  for (const bool asked : {false, true}) {
    testing::internal::CaptureStderr();
    const auto error = error_of([&] { plan({.dims = {8, 8, 8}, .options = asked ? "log=plan" : ""}); });
    const std::string log = testing::internal::GetCapturedStderr();
    EXPECT_FALSE(error);
    EXPECT_EQ(contains(log, "8x8x8"), asked && rank_in() == 0) << log;
    EXPECT_EQ(log.empty(), !asked || rank_in() != 0) << log;
  }
}

/// Makes every back end but `survivor` give wrong answers on the last rank, and counts the candidates so spoiled.
void spoil_all_but(const std::string& survivor, int& spoiled) {
  detail::test_hooks().spoils = [survivor, &spoiled](std::string_view choice) {
    const bool exchange = contains(choice, "alltoall") || contains(choice, "p2p") || contains(choice, "direct") ||
                          contains(choice, "nccl");
    const bool spoil = exchange && !contains(choice, survivor);
    spoiled += spoil ? 1 : 0;
    return spoil && rank_in() == size_of() - 1;
  };
}

TEST_P(Tuning, MeasurementKeepsAPinnedGridAndReturnsItsMemory) {
  if (size_of() > 4) {
    GTEST_SKIP() << "Measuring is slow on many ranks.";
  }
  const Case test{.dims = {12, 10, 8}, .kind = Kind::r2c, .options = "effort=measure" + pencil()};
  AnyPlan made = plan(test);
  const Report report = made.report();
  EXPECT_TRUE(report.grid == parse_options(pencil()).grid);
  check(test, made);

  Problem same = problem(test);
  same.options.set("effort", "estimate").set("chunks", std::to_string(report.chunks));
  same.options.set("backend", size_of() > 1 ? report.backend : "auto").set("fusion", on_gpu() ? report.fusion : "auto");
  EXPECT_EQ(made.workspace_bytes(), make_plan(same).workspace_bytes());
}

TEST_P(Tuning, AWrongCandidateIsDroppedAndTheWinnerStored) {
  if (size_of() != 2) {
    GTEST_SKIP() << "Runs on 2 ranks.";
  }
  const SharedFolder folder;
  const std::string options = "kernel=tiled:32x8+1 chunks=1 tuning_file=" + folder.path("tuned.json");
  int spoiled = 0;
  spoil_all_but("alltoall", spoiled);
  const Case test{.dims = {8, 8, 8}, .options = options + " effort=patient" + (on_gpu() ? " fusion=none" : "")};
  AnyPlan made = plan(test);
  EXPECT_EQ(made.report().backend, "alltoall");
  EXPECT_GT(spoiled, 0);
  check(test, made);

  spoiled = 0;
  EXPECT_EQ(plan(test).report().backend, "alltoall");
  EXPECT_EQ(spoiled, 0) << "A stored row spares the timing.";
  EXPECT_EQ(plan({.dims = {10, 8, 8}, .options = test.options + " effort=estimate"}).report().backend, "alltoall");
  EXPECT_EQ(plan({.dims = {8, 8, 8}, .options = options + " backend=p2p"}).report().backend, "p2p");
}

TEST_P(Tuning, BetweenDistinctGpusASmallExchangeDecides) {
  if (size_of() == 1 || size_of() > 4) {
    GTEST_SKIP() << "Runs on 2 to 4 ranks.";
  }
  detail::test_hooks().gpus_are_distinct = true;
  const auto log_of = [](const Case& test, const std::string& winner) {
    testing::internal::CaptureStderr();
    AnyPlan made = plan(test);
    std::string log = testing::internal::GetCapturedStderr();
    EXPECT_EQ(made.report().backend, winner) << log;
    check(test, made);
    return log;
  };
  Index length = 8;  // Each size is measured anew.
  for (const std::string winner : {"direct", backends().back() == "nccl" ? "nccl" : "p2p"}) {
    int spoiled = 0;
    spoil_all_but(winner, spoiled);
    const Case test{.dims = {++length, 8, 8}, .options = "log=plan"};
    const std::string first = log_of(test, winner);
    EXPECT_EQ(contains(first, "back end between GPUs: " + winner + " (measurement"), rank_in() == 0) << first;
    EXPECT_EQ(contains(first, "its result is wrong"), rank_in() == 0) << first;
    EXPECT_GT(std::exchange(spoiled, 0), 0);
    const std::string again = log_of(test, winner);
    EXPECT_EQ(contains(again, "back end between GPUs: " + winner + " (earlier"), rank_in() == 0) << again;
    EXPECT_EQ(spoiled, 0);
  }
}

TEST_P(Tuning, AStoredChoiceServesOnlyItsPlacement) {
  const Case test{.dims = {8, 8, 8}, .options = "chunks=1 grid=1x4"};
  if (on_gpu() || size_of() != 4 || largest_of(4 - plan(test).report().machine.ranks_per_node) > 0) {
    GTEST_SKIP() << "Runs on 4 CPU ranks of one host.";
  }
  const SharedFolder folder;
  const auto backend_on = [&](const std::vector<int>& nodes, const std::string& effort) {
    detail::test_hooks().node_of = [nodes](int rank) { return nodes[rank]; };
    const std::string options = fmt::format("{} effort={} tuning_file={}", test.options, effort, folder.path("t.json"));
    return plan({.dims = test.dims, .options = options}).report().backend;
  };
  int spoiled = 0;
  spoil_all_but("alltoall", spoiled);
  EXPECT_EQ(backend_on({0, 0, 1, 1}, "patient"), "alltoall");
  EXPECT_EQ(backend_on({0, 0, 1, 1}, "estimate"), "alltoall");
  EXPECT_EQ(backend_on({0, 0, 0, 1}, "estimate"), "direct");
  EXPECT_EQ(backend_on({0, 1, 0, 1}, "estimate"), "direct");
}

TEST_P(Tuning, ABadTuningFileWarnsAndStaysAsItIs) {
  if (size_of() != 2) {
    GTEST_SKIP() << "Runs on 2 ranks.";
  }
  const SharedFolder folder;
  const std::string damaged = R"({"version": 1, "rows": [)";
  if (rank_in() == 0) {
    std::ofstream(folder.path("damaged.json")) << damaged;
  }
  const std::string options = "effort=measure backend=p2p kernel=tiled:32x8+1 fusion=strides tuning_file=";
  for (const char* name : {"damaged.json", "missing/folder.json"}) {
    testing::internal::CaptureStderr();
    const std::string faults = faults_of(here({.dims = {6, 5}, .options = options + folder.path(name)}));
    const std::string log = testing::internal::GetCapturedStderr();
    EXPECT_EQ(faults, "");
    EXPECT_EQ(contains(log, name), rank_in() == 0) << log;
    EXPECT_EQ(log.find("warning"), log.rfind("warning")) << log;
  }
  EXPECT_EQ(contents(folder.path("damaged.json")), damaged);
}

}  // namespace
}  // namespace dtfft::test
