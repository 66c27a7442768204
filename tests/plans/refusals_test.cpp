// Bad input gets one clear error, the same on every rank.
#include <dtfft/plan.hpp>
#include <dtfft/system.hpp>
#include <numeric>

#include "support/bricks.hpp"
#include "support/on_device.hpp"

namespace dtfft::test {
namespace {

DTFFT_SUITE_ON_BOTH_DEVICES(Refusals);

constexpr ErrorCode invalid = ErrorCode::invalid_argument;

bool last_rank() { return rank_in() == size_of() - 1; }

TEST(OptionsText, EveryKeyIsReadInAnyCaseWithStraySpaces) {
  Options o;
  o.set(" Device ", " CUDA").set("NORMALIZE", "Ortho").set("transforms", "dft, DCT2 ,none").set("batch", " 3 ");
  EXPECT_TRUE(o.device == Device::cuda && o.normalize == Normalize::ortho && o.batch == 3);
  EXPECT_TRUE(o.transforms == (std::vector{Transform::dft, Transform::dct2, Transform::none}));
  o.set("spectrum", "Y_Pencil").set("multiplier", "real").set("workspace", "caller").set("periodic", "1,0,1");
  EXPECT_TRUE(o.spectrum == Spectrum::y_pencil && o.multiplier == Multiplier::real && o.workspace == Workspace::caller);
  EXPECT_TRUE(o.periodic == (std::vector{true, false, true}));
  o.set("ghost", "1, 2:3, 0").set("pencil_ghost", "0:4,5").set("in_place", "TRUE").set("preserve_input", "false");
  ASSERT_TRUE(o.ghost.size() == 3 && o.pencil_ghost.size() == 2);
  EXPECT_TRUE(o.ghost[0].low == 1 && o.ghost[0].high == 1 && o.ghost[1].low == 2 && o.ghost[1].high == 3);
  EXPECT_TRUE(o.pencil_ghost[0].low == 0 && o.pencil_ghost[0].high == 4 && o.in_place && !o.preserve_input);
  o.set("grid", "2 X 3").set("backend", "P2P").set("fusion", "strides").set("chunks", "4").set("graph", "on");
  EXPECT_TRUE(o.grid == (Grid{2, 3}) && o.backend == Backend::p2p && o.fusion == Fusion::strides);
  EXPECT_TRUE(o.chunks == 4 && o.graph == Graph::on);
  o.set("effort", "Patient").set("threads", "8").set("max_workspace", "2 GiB").set("log", "tune").set("check", "true");
  EXPECT_TRUE(o.effort == Effort::patient && o.threads == 8 && o.log == Log::tune && o.check == true);
  EXPECT_TRUE(o.max_workspace == Index{2} << 30);
  o.set("kernel", "Tiled:32X8+1").set("tuning_file", "My Runs/Tuned.json").set("kernel_cache", "/Scratch/K");
  EXPECT_TRUE(o.kernel == "tiled:32x8+1" && o.tuning_file == "My Runs/Tuned.json" && o.kernel_cache == "/Scratch/K");
  o.set("grid", "auto").set("backend", "auto").set("chunks", "auto").set("modes", "8x8").set("modes", "all");
  EXPECT_TRUE(o.grid == Grid{} && o.backend == Backend::automatic && o.chunks == 0 && o.modes.empty());
  for (const char* sizes : {"512x512x256", "512X512X256", "512×512×256", "512, 512, 256"}) {
    EXPECT_EQ(parse_dims(sizes), (Dims{512, 512, 256}));
    EXPECT_EQ(Options{}.set("modes", sizes).modes, (Dims{512, 512, 256}));
  }
}

TEST(OptionsText, ACommaThatMaySeparateThousandsIsRefused) {
  for (const char* sizes :
       {"1,024", "2,048", "1,000", "1,000,000", "4,096,512", "512,1,024", "1,024x1,024", "1,536x8"}) {
    SCOPED_TRACE(sizes);
    expect_error(error_of([&] { parse_dims(sizes); }), {sizes, "ambiguous", "thousands"}, invalid);
    for (const char* key : {"modes", "grid"}) {
      expect_error(error_of([&] { Options{}.set(key, sizes); }), {sizes, "ambiguous"}, invalid);
    }
  }
  EXPECT_EQ(parse_dims("8,512"), (Dims{8, 512}));
  EXPECT_EQ(parse_dims("064,064,008"), (Dims{64, 64, 8}));
  EXPECT_EQ(parse_dims("1x024"), (Dims{1, 24}));
  EXPECT_TRUE(Options{}.set("grid", "8,128").grid == (Grid{8, 128}));
}

TEST(OptionsText, BadTextListsWhatIsValidAndChangesNothing) {
  Options o = parse_options("batch=3 transforms=dft,dct1 ghost=1,2");
  expect_error(error_of([&] { o.set("bakend", "p2p"); }), {"bakend", "backend", "normalize", "tuning_file"}, invalid);
  expect_error(error_of([&] { o.set("backend", "mpi"); }), {"mpi", "auto", "alltoall", "p2p", "nccl", "direct"},
               invalid);
  expect_error(error_of([&] { o.set("transforms", "dft,dct5"); }), {"dct5", "r2hc", "dst4"}, invalid);
  for (const char* setting : {"batch=0", "batch=2.5", "batch=", "batch=99999999999999999999", "threads=0",
                              "threads=4294967297", "grid=2", "grid=0x4", "grid=2x2x2", "grid=4294967297x1",
                              "ghost=1,-1,1", "ghost=1:2:3,0,0", "periodic=1,2,1", "modes=8x0x8", "in_place=maybe",
                              "max_workspace=-1", "max_workspace=2GiBs", "max_workspace=99999999999GiB", "chunks=-1"}) {
    SCOPED_TRACE(setting);
    const std::string text = setting;
    const std::string key = text.substr(0, text.find('='));
    expect_error(error_of([&] { o.set(key, text.substr(key.size() + 1)); }), {key}, invalid);
  }
  EXPECT_TRUE(o.batch == 3 && o.transforms.size() == 2 && o.ghost.size() == 2 && !o.backend && !o.grid);
}

TEST(WithoutGpu, CudaPlansAreRefused) {
  if (gpu_count() > 0) {
    GTEST_SKIP() << "There is a GPU.";
  }
  expect_shared_error(
      [] {
        make_plan(problem_of({.dims = {8, 8, 8}, .options = "device=cuda"}));
      },
      {"cuda", "GPU"}, ErrorCode::unsupported);
}

TEST_P(Refusals, Sizes) {
  expect_refused({.dims = {8, 0, 8}}, {"0"}, invalid);
  expect_refused({.dims = {-3, 8}}, {"-3"}, invalid);
  expect_refused({.dims = {}}, {}, invalid);
  expect_refused({.dims = {8}}, {}, invalid);
  expect_refused({.dims = {8, 8, 8, 8}}, {}, invalid);
  expect_refused({.dims = {1 << 30, 1 << 30, 1 << 30}}, {"1073741824"});
  expect_refused({.dims = {INT64_MAX, 2}}, {});
  expect_refused({.dims = {16384, 16384, 16384}, .kind = Kind::r2c}, {"bytes"}, ErrorCode::out_of_memory);
}

TEST_P(Refusals, ValuesThatNoTextCouldSet) {
  const std::vector<std::pair<const char*, void (*)(Problem&)>> mistakes{
      {"batch", [](Problem& p) { p.options.batch = 0; }},
      {"batch", [](Problem& p) { p.options.batch = INT64_MAX / 2; }},
      {"ghost",
       [](Problem& p) {
         p.options.ghost = {{1}, {-1}, {1}};
       }},
      {"ghost",
       [](Problem& p) {
         p.options.ghost = {{1}, {INT64_MAX}, {1}};
       }},
      {"modes",
       [](Problem& p) {
         p.options.modes = {4, 0, 4};
       }},
      {"threads", [](Problem& p) { p.options.threads = -2; }},
      {"chunks", [](Problem& p) { p.options.chunks = -2; }},
      {"grid",
       [](Problem& p) {
         p.options.grid = Grid{-1, -size_of()};
       }},
      {"kind", [](Problem& p) { p.kind = static_cast<Kind>(7); }},
      {"normalize", [](Problem& p) { p.options.normalize = static_cast<Normalize>(7); }},
  };
  for (const auto& [word, make] : mistakes) {
    Problem bad = problem({.dims = {8, 8, 8}});
    make(bad);
    expect_shared_error([&] { make_plan(bad); }, {word});
  }
  expect_error(error_of([] { plan({.dims = {8, 8}, .comm = MPI_COMM_NULL}); }), {"MPI_COMM_NULL"}, invalid);
}

TEST_P(Refusals, OptionsThatDoNotFitTheProblem) {
  const Dims cube{8, 9, 10};
  expect_refused({.dims = cube, .options = "grid=5x3"}, {"5x3", "15", fmt::format("1x{}", size_of())}, invalid);
  expect_refused({.dims = cube, .options = "modes=8x11x10"}, {"modes", "11", "9"}, invalid);
  expect_refused({.dims = cube, .kind = Kind::r2r, .options = "transforms=dct2,dft,dct2"}, {"dft", "r2hc"}, invalid);
  expect_refused({.dims = cube, .kind = Kind::r2c, .options = "transforms=dct2,dft,dft"}, {"dft", "x"}, invalid);
  expect_refused({.dims = {8, 1, 8}, .kind = Kind::r2r, .options = "transforms=dct2,dct1,dct2"}, {"dct1"}, invalid);
  for (const std::string key : {"modes", "ghost", "pencil_ghost", "periodic"}) {
    expect_refused({.dims = cube, .options = key + "=1,1"}, {key}, invalid);
  }
  expect_refused({.dims = {8, 8}, .options = "transforms=dft,dft,dft"}, {"transforms"}, invalid);
  if (size_of() > 1) {
    expect_refused({.dims = {8, 8}, .options = fmt::format("grid=1x{}", size_of())}, {"grid"}, invalid);
  }
  if (size_of() > 1 && !on_gpu()) {
    expect_refused({.dims = cube, .options = "backend=nccl"}, {"nccl"});
  }
}

TEST_P(Refusals, RanksThatDisagree) {
  if (size_of() == 1) {
    GTEST_SKIP() << "Needs 2 ranks.";
  }
  const Case usual{.dims = {8, 8, 8}};
  const auto expect_named = [&](const Case& odd, const std::string& field) {
    expect_refused(last_rank() ? odd : usual, {field}, ErrorCode::mismatch);
  };
  expect_named({.dims = {8, 8, 9}}, "dims");
  expect_named({.dims = {8, 8}}, "dims");
  expect_named({.dims = usual.dims, .kind = Kind::r2c}, "kind");
  expect_named({.dims = usual.dims, .precision = Precision::float32}, "precision");
  expect_named({.dims = usual.dims, .bricks = {Space::physical}}, "layout");
  for (const std::string setting : {"normalize=ortho", "transforms=dft,dft,none", "batch=2", "spectrum=x_pencil",
                                    "modes=4x4x4", "ghost=1,0,0", "pencil_ghost=1,0,0", "periodic=0,1,1",
                                    "in_place=true", "workspace=caller", "chunks=2", "effort=measure", "check=false"}) {
    expect_named({.dims = usual.dims, .options = setting}, setting.substr(0, setting.find('=')));
  }
  expect_refused(last_rank() ? Case{.dims = {8, 0, 8}} : usual, {});
  const ScopedVariable backend("DTFFT_BACKEND", last_rank() ? "p2p" : "alltoall");
  expect_named(usual, "backend");
}

TEST_P(Refusals, BadLayouts) {
  const Index top = Index{2} * size_of();
  const auto expect_layout_refused = [&](Space space, const Words& words, const std::function<void(Layout&)>& spoil,
                                         const std::string& options = "") {
    Problem bad = problem({.dims = {7, 5, top}, .options = options});
    bad.options.layouts[space] = dense_layout({0, 0, Index{2} * rank_in()}, {7, 5, 2});
    if (last_rank()) {
      spoil(bad.options.layouts[space]);
    }
    expect_shared_error([&] { make_plan(bad); }, words, invalid);
  };
  const std::string culprit = std::to_string(size_of() - 1);
  expect_layout_refused(Space::physical, {fmt::format("(6, 0, {})", top - 2)}, [](Layout& l) { l.count[0] = 6; });
  expect_layout_refused(Space::physical, {culprit}, [](Layout& l) { l.start[2] += 1; });
  expect_layout_refused(Space::physical, {culprit}, [](Layout& l) { l.count[1] = -5; });
  expect_layout_refused(Space::physical, {culprit}, [](Layout& l) { l.start[0] = INT64_MAX; });
  expect_layout_refused(Space::spectral, {"stride", "6"}, [](Layout& l) { l.stride[1] = 6; });
  expect_layout_refused(Space::spectral, {"stride"}, [](Layout& l) { l.stride[2] = 0; });
  expect_layout_refused(Space::spectral, {culprit}, [](Layout& l) { l.stride[1] = INT64_MAX / 2; });
  expect_layout_refused(Space::physical, {"size", "69"}, [](Layout& l) { l.size = 69; });
  expect_layout_refused(Space::physical, {culprit}, [](Layout& l) { l.offset = -1; });
  expect_layout_refused(
      Space::physical, {"ghost"}, [](Layout&) {}, "ghost=1,0,0");
  if (size_of() > 1) {
    expect_layout_refused(Space::z_pencil, {"whole"}, [](Layout&) {});
    // The overlap is as large as the gap, so that the volumes add up.
    expect_layout_refused(Space::physical, {std::to_string(size_of() - 2), culprit, fmt::format("(0, 0, {})", top - 3)},
                          [](Layout& l) { l.start[2] -= 1; });
  }
}

TEST_P(Refusals, BadCallsLeaveThePlanUsable) {
  const Case test{.dims = {24, 12, 12}, .kind = Kind::r2c};
  const Problem cube = problem(test);
  AnyPlan made = make_plan(cube);
  Job job(cube, made, MPI_COMM_WORLD, Operation::forward(), 1);
  const Arguments good = job.arguments();
  const auto expect_call_refused = [&](Operation operation, const Arguments& arguments, const Words& words) {
    expect_error(error_of([&] { made.execute(operation, arguments); }), words, invalid);
  };
  expect_call_refused(job.operation(), {good.out, good.out}, {"in_place"});
  expect_call_refused(job.operation(), {nullptr, good.out}, {"null"});
  expect_call_refused(job.operation(), {good.in, nullptr}, {"null"});
  expect_call_refused(job.operation(), {job.input().data() + 1, good.out}, {"aligned"});
  const Index of_first_rank = largest_of(rank_in() == 0 ? good.out_size : 0);
  expect_call_refused(job.operation(), {.in = good.in, .out = good.out, .out_size = good.out_size - 1},
                      {std::to_string(of_first_rank), std::to_string(of_first_rank - 1)});
  expect_call_refused(Operation::convolve(), {good.in, good.out}, {"multiplier"});
  expect_call_refused(Operation::transpose(Space::physical, Space::y_pencil), good, {"physical", "y_pencil"});
  expect_error(error_of([&] { (void)made.layout(static_cast<Space>(9)); }), {}, invalid);
  expect_error(error_of([&] { made.wait(); }), {}, ErrorCode::invalid_state);

  made.start(job.operation(), good);
  expect_error(error_of([&] { made.execute(job.operation(), good); }), {"wait"}, ErrorCode::invalid_state);
  made.wait();
  EXPECT_EQ(job.faults(), "");

  AnyPlan moved = std::move(made);
  // NOLINTNEXTLINE(bugprone-use-after-move)
  expect_error(error_of([&] { made.execute(job.operation(), good); }), {}, ErrorCode::invalid_state);
  check(test, moved);
}

TEST_P(Refusals, InputsMayBeOneArrayUnlessThePlanMayOverwriteThem) {
  using Complex = std::complex<double>;
  for (const bool preserves : {true, false}) {
    Plan<Complex> made(MPI_COMM_WORLD, {16, 16, 16},
                       {.device = GetParam(), .batch = 2, .spectrum = Spectrum::x_pencil, .preserve_input = preserves});
    std::vector<Complex> values(made.allocate_physical().size());
    std::iota(values.begin(), values.end(), 1.0 + rank_in());
    const auto filled = [&] {
      Buffer<Complex> buffer = made.allocate_physical();
      buffer.from_host(values);
      return buffer;
    };
    const Buffer<Complex> u = filled();
    const Buffer<Complex> copy = filled();
    const auto convolve = [&](const Buffer<Complex>& multiplier, const Buffer<Complex>& second_input) {
      std::array out{filled(), filled()};
      made.convolve_many(multiplier, {u, second_input}, out);
      return std::pair(out[0].to_host(), out[1].to_host());
    };
    if (preserves) {
      EXPECT_EQ(convolve(u, u), convolve(filled(), copy));
    } else {
      expect_shared_error([&] { convolve(u, copy); }, {"multiplier", "preserve_input"}, invalid);
      expect_shared_error([&] { convolve(copy, u); }, {"input 1", "preserve_input"}, invalid);
    }
    EXPECT_EQ(u.to_host(), values);
  }
}

TEST_P(Refusals, AnArrayInTheLentWorkspace) {
  const Problem cube = problem({.dims = {12, 12, 12}, .kind = Kind::r2c, .options = "workspace=caller"});
  AnyPlan made = make_plan(cube);
  Job job(cube, made, MPI_COMM_WORLD, Operation::backward(), 1);
  Buffer<std::byte> pool(GetParam(), made.workspace_bytes() + job.output().bytes());
  made.set_workspace(pool.data(), static_cast<Index>(pool.size()));
  Arguments arguments = job.arguments();
  arguments.out = pool.data();
  expect_shared_error([&] { made.execute(job.operation(), arguments); }, {"output", "workspace", "overlap"}, invalid);
  arguments.out = pool.data() + made.workspace_bytes();
  made.execute(job.operation(), arguments);
  made.synchronize();
}

}  // namespace
}  // namespace dtfft::test
