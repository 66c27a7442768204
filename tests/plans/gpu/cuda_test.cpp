// What only a GPU plan has: streams, fusion, graphs and kernel pins.
#include <cuda_runtime_api.h>
#include <unistd.h>

#include <dtfft/buffer.hpp>
#include <dtfft/system.hpp>

#include "support/on_device.hpp"

namespace dtfft::test {
namespace {

class Gpu : public OnDevice {
 protected:
  static bool has_nccl() { return backends().back() == "nccl"; }
};
INSTANTIATE_TEST_SUITE_P(Cuda, Gpu, testing::Values(Device::cuda));

std::vector<Case> fusion_cases(const std::string& fusion) {
  std::vector<Case> cases;
  for (const char* backend : {"direct", "p2p"}) {
    const std::string options = fmt::format("engine=cufft fusion={} backend={} ", fusion, backend);
    cases.push_back({.dims = {32, 20, 18}, .options = options + "normalize=ortho", .convolve = true});
    cases.push_back({.dims = {15, 12, 10}, .kind = Kind::r2c, .options = options + "batch=3 ghost=1,0,1"});
    cases.push_back({.dims = {12, 12, 12},
                     .kind = Kind::r2c,
                     .options = options + "modes=8x8x8 in_place=true",
                     .precision = Precision::float32});
    cases.push_back({.dims = {9, 8, 7}, .options = options, .bricks = {Space::physical}, .misaligned = true});
  }
  return cases;
}

TEST_P(Gpu, FusionNone) { check_each(fusion_cases("none"), 3); }
TEST_P(Gpu, FusionByStrides) { check_each(fusion_cases("strides"), 4); }
TEST_P(Gpu, FusionByCallbacks) { check_each(fusion_cases("callbacks"), 3); }

TEST_P(Gpu, KernelsStandInForRefusedCallbacks) {
  detail::test_hooks().cufft_refuses_callbacks = true;
  const std::string steps =
      plan({.dims = {32, 20, 18}, .options = "engine=cufft fusion=callbacks normalize=ortho"}).describe();
  EXPECT_NE(steps.find("refused callbacks"), std::string::npos) << steps;
  check_each(fusion_cases("callbacks"), 3);
  check({.dims = {9, 8},
         .kind = Kind::r2r,
         .options = "engine=cufft fusion=callbacks normalize=ortho",
         .convolve = true});
}

// With rows as long as an in-place transform's, cuFFT writes to the two numbers after each.
TEST_P(Gpu, GhostCellsThatLookLikePaddingAreKept) {
  check({.dims = {6, 4, 35}, .kind = Kind::r2c, .options = "engine=cufft ghost=2:0,0,2:1"});
  check({.dims = {6, 7}, .kind = Kind::r2c, .options = "engine=cufft modes=1x3 ghost=2:0,2:1"});
  check({.dims = {6, 4, 5},
         .kind = Kind::r2c,
         .options = "engine=cufft ghost=0:2,0,0 fusion=callbacks normalize=backward"});
}

TEST_P(Gpu, AZeroSlotTakesNoRoundOffFromTheLineThatItIsPairedWith) {
  check(
      {.dims = {6, 9, 4}, .kind = Kind::r2r, .options = "engine=cufft transforms=r2hc,dst2,dct2 modes=6x9x1 batch=2"});
}

// The multiplier has a View for z = 0 and one for its zero slot, each as thick as a chunk. On 3 ranks, the seed gives
// one rank both.
TEST_P(Gpu, EachChunkOfAConvolutionFindsItsOwnFactors) {
  check({.dims = {7, 7, 7},
         .kind = Kind::r2c,
         .options = fmt::format("engine=cufft modes=3x7x2 grid={}x1 backend=p2p chunks=3", size_of()),
         .bricks = {Space::physical, Space::spectral},
         .convolve = true,
         .seed = 180190});
}

TEST_P(Gpu, KernelPins) {
  std::vector<Case> cases;
  for (const std::string kernel : {"rows", "tiled", "tiled:32x8+1", "tiled:16x4+0"}) {
    cases.push_back({.dims = {35, 18, 33}, .options = "engine=cufft fusion=none kernel=" + kernel, .transposes = 2});
  }
  check_each(cases, 2);
  expect_refused({.dims = {8, 8, 8}, .options = "engine=cufft fusion=none kernel=tiles"}, {"tiles", "rows", "tiled"});
  expect_refused({.dims = {8, 8, 8}, .options = "engine=cufft fusion=none kernel=tiled:256x64+0"}, {"tiled:256x64"});
}

// Each round has buffers of its own, so a replay that keeps the first round's pointers fails.
TEST_P(Gpu, GraphsFollowTheirArguments) {
  if (size_of() == 1 || has_nccl()) {
    const Case test{.dims = {16, 12, 10},
                    .kind = Kind::r2c,
                    .options = size_of() == 1 ? "graph=on" : "graph=on backend=nccl chunks=2",
                    .convolve = true,
                    .rounds = 3};
    AnyPlan made = plan(test);
    EXPECT_TRUE(made.report().graph);
    check(test, made);
  }
  if (size_of() > 1) {
    expect_refused({.dims = {8, 8, 8}, .options = "graph=on backend=p2p"}, {"graph", "p2p"});
  }
}

TEST_P(Gpu, SmallPlansReplayAGraphUnasked) {
  const Case test{.dims = {16, 12, 12}, .options = "backend=direct"};
  const Problem cube = problem(test);
  AnyPlan made = make_plan(cube);
  EXPECT_TRUE(made.report().graph);
  Job job(cube, made, MPI_COMM_WORLD, Operation::forward(), 1);
  std::vector<bool> took_steps;
  detail::test_hooks().before_step = [&] { took_steps.back() = true; };
  for (int round = 0; round < 3; ++round) {
    job.output().upload();
    took_steps.push_back(false);
    made.execute(job.operation(), job.arguments());
    EXPECT_EQ(job.faults(), "");
  }
  detail::test_hooks().before_step = nullptr;
  EXPECT_EQ(took_steps, std::vector({true, true, false}));
  EXPECT_FALSE(plan({.dims = {16, 12, 12}, .options = "backend=direct batch=4096"}).report().graph);
}

TEST_P(Gpu, AnUncheckedOperationReturnsBeforeItsPeersHaveBegun) {
  const Problem cube = problem({.dims = {16, 12, 12}, .options = "backend=direct graph=off engine=native check=false"});
  AnyPlan made = make_plan(cube);
  Job job(cube, made, MPI_COMM_WORLD, Operation::convolve(), 1);
  made.prepare(job.operation());
  one_rank_at_a_time([&] { made.execute(job.operation(), job.arguments()); });
  EXPECT_EQ(job.faults(), "");
}

/// What `work` puts on `stream`, as a graph that is ready to launch.
cudaGraphExec_t captured(cudaStream_t stream, const std::function<void()>& work) {
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t runnable = nullptr;
  EXPECT_EQ(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal), cudaSuccess);
  work();
  EXPECT_EQ(cudaStreamEndCapture(stream, &graph), cudaSuccess);
  EXPECT_EQ(cudaGraphInstantiate(&runnable, graph, 0), cudaSuccess);
  EXPECT_EQ(cudaGraphDestroy(graph), cudaSuccess);
  return runnable;
}

TEST_P(Gpu, TheCallersGraphHoldsOperations) {
  cudaStream_t stream = nullptr;
  ASSERT_EQ(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), cudaSuccess);
  for (const std::string options : {"backend=direct", "backend=direct engine=cufft", "backend=p2p"}) {
    SCOPED_TRACE(options);
    Problem cube = problem({.dims = {16, 12, 12}, .kind = Kind::r2c, .options = options});
    cube.options.stream = stream;
    AnyPlan made = make_plan(cube);
    Job forward(cube, made, MPI_COMM_WORLD, Operation::forward(), 1);
    Job backward(cube, made, MPI_COMM_WORLD, Operation::backward(), 2);
    const auto both = [&] {
      made.execute(forward.operation(), forward.arguments());
      made.execute(backward.operation(), backward.arguments());
    };
    std::optional<Error> error;
    cudaGraphExec_t graph = captured(stream, [&] { error = error_of(both); });
    if (options == "backend=p2p" && size_of() > 1) {
      expect_error(error, {"capturing", "p2p"}, ErrorCode::unsupported);
    } else {
      EXPECT_FALSE(error);
    }
    for (int round = 0; round < 3; ++round) {
      forward.output().upload();
      backward.output().upload();
      error ? both() : static_cast<void>(cudaGraphLaunch(graph, stream));
      EXPECT_EQ(forward.faults() + backward.faults(), "");
    }
    EXPECT_EQ(cudaGraphExecDestroy(graph), cudaSuccess);
  }
  EXPECT_EQ(cudaStreamDestroy(stream), cudaSuccess);
}

/// Whether a piece of the workspace is asked for while `work` runs.
bool takes_workspace(const std::function<void()>& work) {
  bool takes = false;
  detail::test_hooks().fails = [&](std::string_view what) {
    takes = takes || what.starts_with("allocating");
    return false;
  };
  work();
  detail::test_hooks().fails = nullptr;
  return takes;
}

TEST_P(Gpu, APlanThatOnlyFillsHalosHoldsOnlyTheirWorkspace) {
  if (size_of() != 2) {
    GTEST_SKIP() << "One rank may need no workspace.";
  }
  const Operation fill = Operation::halo(Space::physical, HaloMode::fill);
  for (const std::string options : {"backend=direct", "backend=p2p", "workspace=shared"}) {
    SCOPED_TRACE(options);
    const Problem cube = problem({.dims = {12, 12, 24}, .options = "in_place=true ghost=1,1,1 " + options});
    AnyPlan made = make_plan(cube);
    Job halo(cube, made, MPI_COMM_WORLD, fill, 1);
    Job forward(cube, made, MPI_COMM_WORLD, Operation::forward(), 2);
    made.execute(fill, halo.arguments());
    EXPECT_EQ(halo.faults(), "");

    detail::test_hooks().fails = [](std::string_view what) { return rank_in() == 1 && what.starts_with("allocating"); };
    expect_shared_error([&] { made.prepare(Operation::forward()); }, {"allocating"}, ErrorCode::out_of_memory);
    detail::test_hooks().fails = nullptr;
    EXPECT_TRUE(takes_workspace([&] { made.prepare(Operation::backward()); }));
    EXPECT_FALSE(takes_workspace([&] { made.execute(forward.operation(), forward.arguments()); }));
    EXPECT_EQ(forward.faults(), "");

    AnyPlan transforming = make_plan(cube);
    transforming.prepare(Operation::forward());
    transforming.prepare(fill);
    EXPECT_FALSE(takes_workspace([&] { transforming.prepare(Operation::forward()); }));
  }
}

TEST_P(Gpu, AGraphHoldsAHaloAndThenTheFirstTransform) {
  cudaStream_t stream = nullptr;
  ASSERT_EQ(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), cudaSuccess);
  for (const std::string options : {"workspace=own", "workspace=shared"}) {
    SCOPED_TRACE(options);
    Problem cube = problem({.dims = {12, 12, 24}, .options = "in_place=true ghost=1,1,1 backend=direct " + options});
    cube.options.stream = stream;
    AnyPlan made = make_plan(cube);
    Job halo(cube, made, MPI_COMM_WORLD, Operation::halo(Space::physical, HaloMode::fill), 1);
    Job forward(cube, made, MPI_COMM_WORLD, Operation::forward(), 2);
    made.prepare(halo.operation());
    cudaGraphExec_t graph = captured(stream, [&] {
      made.execute(halo.operation(), halo.arguments());
      made.execute(forward.operation(), forward.arguments());
    });
    EXPECT_EQ(cudaGraphLaunch(graph, stream), cudaSuccess);
    EXPECT_EQ(halo.faults() + forward.faults(), "");
    EXPECT_EQ(cudaGraphExecDestroy(graph), cudaSuccess);
  }
  EXPECT_EQ(cudaStreamDestroy(stream), cudaSuccess);
}

/// Delays `stream`, fills the input on it, executes, and takes the output on it, never waiting on the host.
void expect_ordered_on(cudaStream_t stream, AnyPlan& plan, Job& job) {
  Guarded& in = job.input();
  Guarded& out = job.output();
  Buffer<std::byte> held(Device::cuda, in.bytes());
  Buffer<std::byte> taken(Device::cuda, out.bytes());
  copy_bytes(Device::cuda, held.data(), in.data(), held.size());
  EXPECT_EQ(cudaMemset(in.data(), 0, held.size()), cudaSuccess);
  EXPECT_EQ(cudaDeviceSynchronize(), cudaSuccess);

  const auto linger = [](void*) { usleep(30000); };
  EXPECT_EQ(cudaLaunchHostFunc(stream, linger, nullptr), cudaSuccess);
  EXPECT_EQ(cudaMemcpyAsync(in.data(), held.data(), held.size(), cudaMemcpyDefault, stream), cudaSuccess);
  plan.execute(job.operation(), job.arguments());
  EXPECT_EQ(cudaMemcpyAsync(taken.data(), out.data(), taken.size(), cudaMemcpyDefault, stream), cudaSuccess);

  copy_bytes(Device::cuda, out.data(), taken.data(), taken.size());
  EXPECT_EQ(job.faults(), "");
}

TEST_P(Gpu, WorkIsOrderedOnTheCallersStream) {
  cudaStream_t stream = nullptr;
  ASSERT_EQ(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), cudaSuccess);
  for (const std::string& backend : size_of() == 1 ? Words{"auto"} : backends()) {
    SCOPED_TRACE(backend);
    Problem cube = problem({.dims = {16, 12, 12}, .options = "chunks=2 backend=" + backend});
    cube.options.stream = stream;
    AnyPlan made = make_plan(cube);
    for (const Operation operation : {Operation::forward(), Operation::backward()}) {
      Job job(cube, made, MPI_COMM_WORLD, operation, 1);
      expect_ordered_on(stream, made, job);
    }
  }
  EXPECT_EQ(cudaStreamDestroy(stream), cudaSuccess);
}

// The first plan's stream is held up in the middle of its operation, while its field lies in the workspace.
TEST_P(Gpu, PlansThatShareAWorkspaceTakeTurnsAcrossStreamsAndGraphs) {
  std::array<cudaStream_t, 2> streams{};
  std::vector<Problem> cubes;
  for (cudaStream_t& stream : streams) {
    ASSERT_EQ(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), cudaSuccess);
    cubes.push_back(problem({.dims = {16, 12, 12}, .options = "workspace=shared graph=off modes=11x9x9"}));
    cubes.back().options.stream = stream;
  }
  AnyPlan first = make_plan(cubes[0]);
  AnyPlan second = make_plan(cubes[1]);
  Job slow(cubes[0], first, MPI_COMM_WORLD, Operation::forward(), 1);
  Job quick(cubes[1], second, MPI_COMM_WORLD, Operation::forward(), 2);
  const auto run_slowly = [&] {
    const auto linger = [](void*) { usleep(5000); };
    detail::test_hooks().before_step = [&] { EXPECT_EQ(cudaLaunchHostFunc(streams[0], linger, nullptr), cudaSuccess); };
    first.execute(slow.operation(), slow.arguments());
    detail::test_hooks().before_step = nullptr;
  };
  const auto run_quickly = [&] { second.execute(quick.operation(), quick.arguments()); };
  const auto expect_right = [&](const std::function<void()>& one, const std::function<void()>& other) {
    slow.output().upload();
    quick.output().upload();
    one();
    usleep(7000);
    other();
    EXPECT_EQ(slow.faults() + quick.faults(), "");
  };
  expect_right(run_slowly, run_quickly);

  const std::array graphs{captured(streams[0], run_slowly), captured(streams[1], run_quickly)};
  const AnyPlan larger = plan({.dims = {96, 96, 96}, .options = "workspace=shared modes=2/3"});
  const auto launch_slow = [&] { EXPECT_EQ(cudaGraphLaunch(graphs[0], streams[0]), cudaSuccess); };
  const auto launch_quick = [&] { EXPECT_EQ(cudaGraphLaunch(graphs[1], streams[1]), cudaSuccess); };
  expect_right(launch_slow, run_quickly);
  expect_right(run_slowly, launch_quick);
  expect_right(launch_slow, launch_quick);
  for (std::size_t i = 0; i < streams.size(); ++i) {
    EXPECT_EQ(cudaGraphExecDestroy(graphs[i]), cudaSuccess);
    EXPECT_EQ(cudaStreamDestroy(streams[i]), cudaSuccess);
  }
}

TEST_P(Gpu, HostPointersAreRefused) {
  const Case test{.dims = {12, 12, 12}};
  AnyPlan made = plan(test);
  std::vector<std::complex<double>> host(1728);
  Buffer<std::complex<double>> device(Device::cuda, host.size());
  expect_error(error_of([&] { made.execute(Operation::forward(), {host.data(), device.data()}); }), {"host"});
  expect_error(error_of([&] { made.execute(Operation::backward(), {device.data(), host.data()}); }), {"host"});
  check(test, made);
}

}  // namespace
}  // namespace dtfft::test
