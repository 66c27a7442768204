// The native engine on a GPU. With DTFFT_TEST_ALL=1 it runs every length up to 1,100, and a sample above, each with one
// of three kinds. DTFFT_TEST_SEED=1, 2 and 3 together give every length all three. The ranks share the lengths out, so
// give it as many as there are cores.
#include <dtfft/buffer.hpp>
#include <dtfft/formula.hpp>
#include <fstream>

#include "support/on_device.hpp"
#include "support/plane_wave.hpp"
#include "support/random.hpp"

namespace dtfft::test {
namespace {

class NativeGpu : public OnDevice {};
INSTANTIATE_TEST_SUITE_P(Cuda, NativeGpu, testing::Values(Device::cuda));

std::vector<Index> lengths_to_try() {
  if (from_environment("DTFFT_TEST_ALL", 0) == 0) {
    return {39, 122, 323, 448, 509, 1000};
  }
  std::vector<Index> lengths{4096, 4095, 3993, 3584, 3125, 3072, 2401, 2197, 2187, 2053, 2048,
                             2047, 2039, 1920, 1891, 1536, 1517, 1369, 1331, 1280, 1261, 1201};
  for (Index length = 1100; length > 0; --length) {
    lengths.push_back(length);
  }
  return lengths;
}

/// Five lines of a transform whose Fourier transform has `length` points.
Case lines_of(Kind kind, const std::string& transform, Index length, bool along_x, bool single) {
  const Index points = length + (transform == "dct1" ? 1 : 0) - (transform == "dst1" && length > 1 ? 1 : 0);
  return {.dims = along_x ? Dims{points, 5} : Dims{5, points},
          .kind = kind,
          .options = "engine=native transforms=" + (along_x ? transform + ",none" : "none," + transform),
          .precision = single ? Precision::float32 : Precision::float64,
          .comm = MPI_COMM_SELF};
}

TEST_P(NativeGpu, Lengths) {
  const Words real_kinds{"dct2", "r2hc", "dst2", "dct4", "dct1", "dst4", "dst1"};
  const std::vector<Index> lengths = lengths_to_try();
  const Index seed = from_environment("DTFFT_TEST_SEED", 1);
  for (std::size_t i = rank_in(); i < lengths.size(); i += size_of()) {
    Random random(seed * 10000 + lengths[i]);
    const bool single = random.one_in(2);
    const bool along_x = random.one_in(2);
    const std::array cases{lines_of(Kind::c2c, "dft", lengths[i], along_x, single),
                           lines_of(Kind::r2c, "dft", lengths[i], true, single),
                           lines_of(Kind::r2r, random.pick(real_kinds), lengths[i], along_x, single)};
    check(cases[(seed + Random(lengths[i]).between(0, 2)) % 3]);
  }
}

// With one axis to transform, each Program stands next to its lines.
TEST_P(NativeGpu, FormulasAndConvolutionsOnLongerLines) {
  const Index first = from_environment("DTFFT_TEST_SEED", 1);
  for (Index seed = first + rank_in(); seed < first + from_environment("DTFFT_TEST_PLANS", 4); seed += size_of()) {
    Random random(seed);
    const Kind kind = random.pick<Kind>({Kind::c2c, Kind::r2c, Kind::r2c, Kind::r2r});
    const auto length = random.pick<Index>({60, 68, 78, 96, 105, 122, 128, 202, 250, 384});
    const bool along_x = kind == Kind::r2c || random.one_in(2);
    Case test = lines_of(kind, kind == Kind::r2r ? "dct2" : "dft", length, along_x, random.one_in(2));
    if (random.one_in(2)) {
      test.options += " modes=" + std::to_string(test.dims[0] - (along_x ? length / 3 : 0)) + "x" +
                      std::to_string(test.dims[1] - (along_x ? 0 : length / 3));
    }
    test.convolve = test.formula = true;
    test.seed = seed;
    check(test);
  }
}

TEST_P(NativeGpu, TheKernelsOfAFormulaAreMeasured) {
  const SharedFolder folder;
  const std::string file = folder.path("tuned" + std::to_string(rank_in()) + ".json");
  AnyPlan made = plan(
      {.dims = {48, 24}, .kind = Kind::r2c, .options = "effort=measure tuning_file=" + file, .comm = MPI_COMM_SELF});
  const Formula formula(made, R"(
    spectral u, v; number energy, speed
    U = backward(u); W = backward(i * kx * v); speed = maximum(U)
    a = forward(U * W); v = u + ky * a; energy = sum(abs2(a)))");
  std::string stored;
  std::getline(std::ifstream(file), stored, '\0');
  for (const char* stage : {"formula 0>2, idft y", "c2r x, formula 2>1, r2c x", "dft y, formula 1>0"}) {
    EXPECT_NE(stored.find(stage), std::string::npos) << stage << formula.describe() << stored;
  }
}

TEST_P(NativeGpu, SplitLinesMatchAPlaneWave) {
  AnyPlan made = plan({.dims = {20, 3030, 6}, .kind = Kind::r2c});
  EXPECT_NE(made.describe().find(", then fft:"), std::string::npos) << made.describe();
  EXPECT_LT(plane_wave_error(made, {3, 2003, 4}), error_bound(Precision::float64));
}

// Where the GPU has clusters, these lines take them. The last is a convolution in a narrow tile.
TEST_P(NativeGpu, LongLinesMatchAPlaneWave) {
  if (size_of() > 2) {
    GTEST_SKIP() << "It compiles many kernels.";
  }
  for (const Index length : {2048, 6144, 7007, 8192, 3001}) {
    const Precision precision = (length + size_of()) % 2 == 0 ? Precision::float32 : Precision::float64;
    AnyPlan made = plan({.dims = {70, length, 4}, .kind = Kind::r2c, .precision = precision});
    EXPECT_LT(plane_wave_error(made, {3, 1003, 1}), error_bound(precision)) << made.describe();
  }
}

// Its blocks wait for each other, and a race would show as other bits.
TEST_P(NativeGpu, ThePlaneKernelGivesTheBitsOfTwoLineKernels) {
  const Dims dims{256, 128, 160};
  Random random(rank_in());
  std::vector<double> field(2 * dims[0] * dims[1] * dims[2]);
  std::ranges::generate(field, [&] { return random.real(); });
  Buffer<double> in(Device::cuda, field.size());
  Buffer<double> out(Device::cuda, field.size());
  in.from_host(field);
  const auto result = [&](AnyPlan& made, Operation operation) {
    made.execute(operation, {in.data(), out.data()});
    return out.to_host();
  };
  AnyPlan apart = plan({.dims = dims, .options = "fusion=none", .comm = MPI_COMM_SELF});
  AnyPlan together = plan({.dims = dims, .comm = MPI_COMM_SELF});
  ASSERT_EQ(apart.report().steps.size(), 3);
  ASSERT_EQ(together.report().steps.size(), 2);
  const std::array expected{result(apart, Operation::forward()), result(apart, Operation::backward())};
  for (int round = 0; round < 4; ++round) {
    EXPECT_TRUE(result(together, Operation::forward()) == expected[0]);
    EXPECT_TRUE(result(together, Operation::backward()) == expected[1]);
  }
}

TEST_P(NativeGpu, CufftTakesTheOtherAxes) {
  const Dims dims{12, 8191, 10};
  AnyPlan made = plan({.dims = dims, .kind = Kind::r2c});
  EXPECT_EQ(made.report().engine, "native+cufft");
  EXPECT_LT(plane_wave_error(made, {3, 5003, 4}), error_bound(Precision::float64));
  expect_refused({.dims = dims, .options = "engine=native"}, {"engine=native", "y", "8191"});
}

TEST_P(NativeGpu, AutoTakesCufftIfAKernelFailsOnOneRankAndSaysWhy) {
  int fired = 0;
  detail::test_hooks().fails = [&](std::string_view what) {
    fired += what == "choosing a line kernel" ? 1 : 0;
    return what == "choosing a line kernel" && rank_in() == size_of() - 1;
  };
  const Case test{.dims = {12, 8, 10}, .options = "log=plan"};
  testing::internal::CaptureStderr();
  AnyPlan made = plan(test);
  const std::string log = testing::internal::GetCapturedStderr();
  EXPECT_GT(largest_of(fired), 0);
  EXPECT_EQ(made.report().engine, "cufft");
  EXPECT_EQ(log.find("without engine=native") != std::string::npos, rank_in() == 0) << log;
  check(test, made);
  expect_refused({.dims = test.dims, .options = "engine=native"}, {"line kernel"}, ErrorCode::gpu);
}

TEST_P(NativeGpu, AnOperationThatFailsLaterMovesThePlanToCufft) {
  const Case test{.dims = {12, 8, 10}, .kind = Kind::r2c, .convolve = true};
  AnyPlan made = plan(test);
  EXPECT_EQ(made.report().engine, "native");
  detail::test_hooks().fails = [](std::string_view what) { return what == "choosing a line kernel"; };
  made.prepare(Operation::convolve());
  EXPECT_EQ(made.report().engine, "cufft");
  check(test, made);
}

TEST_P(NativeGpu, MeasuredKernelsAreStoredAndUsed) {
  if (size_of() > 2) {
    GTEST_SKIP() << "Measuring is slow on many ranks.";
  }
  const SharedFolder folder;
  const std::string options = "transforms=dft,none backend=p2p tuning_file=" + folder.path("tuned.json");
  const Case test{.dims = {96, 40}, .options = options + " effort=measure"};
  AnyPlan measured = plan(test);
  check(test, measured);
  MPI_Barrier(MPI_COMM_WORLD);
  std::string stored;
  std::getline(std::ifstream(folder.path("tuned.json")), stored, '\0');
  const std::string steps = plan({.dims = test.dims, .options = options}).describe();
  const std::size_t kernel = steps.find("fft:");
  ASSERT_NE(kernel, std::string::npos) << steps;
  EXPECT_NE(stored.find(steps.substr(kernel, steps.find('/', kernel) - kernel)), std::string::npos) << steps << stored;
}

}  // namespace
}  // namespace dtfft::test
