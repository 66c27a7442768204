// Runs the line kernel's own source on the host, within simulated Schedules, against the direct transforms.
// DTFFT_TEST_SEED and DTFFT_TEST_PLANS choose other random plans.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <list>

#include "backends/fft/native_gpu/lowering.hpp"
#include "kernels/line_emulator.hpp"
#include "plans/paper/simulated_check.hpp"
#include "plans/paper/simulated_formula.hpp"
#include "support/case.hpp"

namespace dtfft::test {
namespace {

using PaperPlans = std::list<PaperPlan>;

void expect_kernels_right(const PaperPlans& plans, const std::vector<Operation>& operations) {
  LineEmulator emulator;
  for (const PaperPlan& plan : plans) {
    for (const Operation operation : operations) {
      emulator.add(plan.schedules(operation));
    }
  }
  emulator.compile();
  Random random(1);
  for (const PaperPlan& plan : plans) {
    SCOPED_TRACE(plan.text());
    for (const Operation operation : operations) {
      expect_right(plan, operation, random, std::bind_front(&LineEmulator::run, &emulator));
    }
  }
}

void expect_kernels_right(const std::list<PaperFormula>& formulas) {
  LineEmulator emulator;
  for (const PaperFormula& formula : formulas) {
    emulator.add(formula.schedules());
  }
  emulator.compile();
  for (const PaperFormula& formula : formulas) {
    expect_right(formula, std::bind_front(&LineEmulator::run, &emulator));
  }
}

/// Transforms one axis, beside a short one that is left alone.
void add_line(PaperPlans& plans, Kind kind, const char* transform, Index length, int axis, Precision precision) {
  Problem problem{{3, 3}, kind, precision, parse_options("device=cuda engine=native transforms=none,none")};
  problem.dims[axis] = length;
  problem.options.set("transforms", fmt::format(fmt::runtime(axis == 0 ? "{},none" : "none,{}"), transform));
  plans.emplace_back(problem, detail::Choices{.backend = Backend::p2p}, std::vector{0});
}

TEST(LineKernelOnTheHost, EveryKindAtEvenAndOddLengths) {
  PaperPlans plans;
  int turn = 0;
  for (const Index length : {26, 21}) {
    add_line(plans, Kind::r2c, "dft", length, 0, Precision::float64);
    for (const char* transform : {"r2hc", "dct1", "dct2", "dct4", "dst1", "dst2", "dst4"}) {
      add_line(plans, Kind::r2r, transform, length, turn++ % 2, Precision::float64);
    }
  }
  expect_kernels_right(plans, {Operation::forward(), Operation::backward(), Operation::convolve()});
}

TEST(LineKernelOnTheHost, LargeRadicesAndThreeSteps) {
  PaperPlans plans;
  int turn = 0;
  for (const Index length : {143, 360, 512, 686, 1000, 1155}) {
    add_line(plans, Kind::c2c, "dft", length, turn % 2, turn % 3 == 0 ? Precision::float32 : Precision::float64);
    ++turn;
  }
  add_line(plans, Kind::r2c, "dft", 768, 0, Precision::float32);
  expect_kernels_right(plans, {Operation::forward(), Operation::backward()});
}

TEST(LineKernelOnTheHost, PrimesThatTakeOneThreadOrTwo) {
  PaperPlans plans;
  int turn = 0;
  for (const Index length : {31, 17 * 19, 37, 61 * 6, 97 * 3, 41 * 37}) {
    add_line(plans, Kind::c2c, "dft", length, turn % 2, turn % 3 == 0 ? Precision::float32 : Precision::float64);
    ++turn;
  }
  add_line(plans, Kind::r2c, "dft", 148, 0, Precision::float64);
  expect_kernels_right(plans, {Operation::forward(), Operation::backward()});
}

TEST(LineKernelOnTheHost, LargerPrimesByAConvolutionForEveryKind) {
  PaperPlans plans;
  add_line(plans, Kind::c2c, "dft", 257, 1, Precision::float64);
  add_line(plans, Kind::r2c, "dft", 131, 0, Precision::float32);
  add_line(plans, Kind::r2c, "dft", 262, 0, Precision::float64);
  add_line(plans, Kind::r2r, "dct2", 274, 0, Precision::float64);
  add_line(plans, Kind::r2r, "dst4", 139, 1, Precision::float64);
  add_line(plans, Kind::r2r, "dct1", 132, 1, Precision::float64);
  expect_kernels_right(plans, {Operation::forward(), Operation::backward(), Operation::convolve()});
}

TEST(LineKernelOnTheHost, TypeOneWithEvenAndOddRows) {
  PaperPlans plans;
  int turn = 0;
  for (const Index half_period : {2, 3, 12, 45, 64, 74, 513}) {
    add_line(plans, Kind::r2r, "dct1", half_period + 1, turn % 2, Precision::float64);
    add_line(plans, Kind::r2r, "dst1", half_period - 1, ++turn % 2, Precision::float64);
  }
  expect_kernels_right(plans, {Operation::forward(), Operation::convolve()});
}

TEST(LineKernelOnTheHost, ClustersShareLongLines) {
  PaperPlans plans;
  for (const Index length : {1024, 1050, 1215}) {
    add_line(plans, Kind::c2c, "dft", length, 1, Precision::float32);
  }
  plans.emplace_back(Problem{{4, 1200, 2},
                             Kind::c2c,
                             Precision::float64,
                             parse_options("device=cuda transforms=none,dft,dft modes=4x800x2")},
                     detail::Choices{.grid = {1, 2}, .backend = Backend::direct}, std::vector{0, 0});
  expect_kernels_right(plans, {Operation::forward(), Operation::backward()});
}

TEST(LineKernelOnTheHost, ClustersTakeLinesThatAreTooLongForATile) {
  PaperPlans plans;
  PaperPlan& plan =
      plans.emplace_back(Problem{{2, 1024, 2}, Kind::c2c, Precision::float64, parse_options("device=cuda")},
                         detail::Choices{.grid = {1, 2}, .backend = Backend::direct}, std::vector{0, 0});
  plan.gpu.shared_bytes = 32768;
  const auto is_split = [](const detail::Stage& stage) { return !stage.is_copy() && line_passes(stage).size() == 2; };
  EXPECT_TRUE(std::ranges::none_of(plan.schedules(Operation::forward())[0].stages, is_split));
  expect_kernels_right(plans, {Operation::forward(), Operation::backward()});
}

TEST(PlaneKernelOnTheHost, TransformsXAndYInOneLaunch) {
  PaperPlans plans;
  const auto add = [&](const Dims& dims, const std::string& options, int ranks) {
    PaperPlan& plan =
        plans.emplace_back(Problem{dims, Kind::c2c, Precision::float64, parse_options("device=cuda " + options)},
                           detail::Choices{.grid = {1, ranks}, .backend = Backend::p2p}, std::vector<int>(ranks));
    plan.gpu.l2_bytes = 10 * dims[0] * dims[1] * 16;
    EXPECT_EQ(plan.schedules(Operation::backward())[0].stages.back().ffts().size(), 2) << plan.text();
  };
  add({16, 32, 11}, "normalize=backward in_place=true", 1);
  add({16, 16, 12}, "batch=2", 2);
  expect_kernels_right(plans, {Operation::forward(), Operation::backward()});
}

TEST(LineKernelOnTheHost, SplitsLinesThatAreTooLongForATile) {
  PaperPlans plans;
  const auto add = [&](const Dims& dims, Kind kind, const std::string& options, Grid grid) {
    PaperPlan& plan =
        plans.emplace_back(Problem{dims, kind, Precision::float64, parse_options("device=cuda " + options)},
                           detail::Choices{.grid = grid, .backend = Backend::direct},
                           std::vector<int>(static_cast<std::size_t>(grid.p) * grid.q));
    plan.gpu.shared_bytes = 4096;
    const auto is_split = [](const detail::Stage& stage) { return !stage.is_copy() && line_passes(stage).size() == 2; };
    EXPECT_TRUE(std::ranges::any_of(plan.schedules(Operation::forward())[0].stages, is_split)) << plan.text();
  };
  add({4, 96}, Kind::r2c, "batch=2 normalize=backward", {1, 1});
  add({2, 96}, Kind::c2c, "in_place=true transforms=none,dft", {1, 1});
  add({3, 4, 105}, Kind::c2c, "transforms=none,dft,dft modes=3x2x105", {1, 3});
  expect_kernels_right(plans, {Operation::forward(), Operation::backward()});
}

TEST(LineKernelOnTheHost, ReadsAndWritesFloatsForTheWire) {
  PaperPlans plans;
  for (const Kind kind : {Kind::r2c, Kind::r2r}) {
    plans.emplace_back(Problem{{6, 4}, kind, Precision::float64, parse_options("device=cuda wire=single")},
                       detail::Choices{.grid = {2, 1}, .backend = Backend::direct}, std::vector{0, 0});
  }
  expect_kernels_right(plans, {Operation::forward(), Operation::convolve()});
}

TEST(LineKernelOnTheHost, TakesLinesThatAlternateInMemory) {
  const auto add_layouts = [](Problem& own, int /*rank*/) {
    own.options.layouts[Space::spectral] = {.count = {9, 2, 1}, .stride = {3, 27, 54}, .size = 54};
  };
  PaperPlans plans;
  PaperPlan& plan =
      plans.emplace_back(Problem{{16, 2}, Kind::r2c, Precision::float64, parse_options("device=cuda batch=3")},
                         detail::Choices{.backend = Backend::p2p}, std::vector{0}, add_layouts);
  plan.fields = 3;
  EXPECT_EQ(line_passes(plan.schedules(Operation::backward())[0].stages.back()).front().alternating_lines, 3);
  expect_kernels_right(plans, {Operation::forward(), Operation::backward()});
}

TEST(LineKernelOnTheHost, RandomPlans) {
  PaperPlans plans;
  const Index first = from_environment("DTFFT_TEST_SEED", 1);
  for (Index seed = first; seed < first + from_environment("DTFFT_TEST_PLANS", 10); ++seed) {
    Random random(seed);
    plans.push_back(random_gpu_plan(random, Engine::native));
  }
  expect_kernels_right(plans, {Operation::forward(), Operation::backward(), Operation::convolve()});
}

PaperFormula formula_on(const Dims& dims, Kind kind, Precision precision, const std::string& options,
                        const char* text) {
  return formula_as_defined({dims, kind, precision, parse_options("device=cuda engine=native " + options)}, text);
}

TEST(FormulaKernelsOnTheHost, TurnsOfSeveralFieldsWithStoresAndSums) {
  const char* const real = R"(
    spectral u, v, du, dv; physical s; number total, most
    U = backward(u); V = backward(v); A = backward(i * kx * v); B = backward(i * kx * u); C = backward(u + v)
    du = forward(U * A - V * B + s); dv = forward(C * x - s); s = s + U * V; total = sum(C * C); most = maximum(A))";
  const char* const complex = R"(
    physical a, b, c; spectral m; number total
    s = forward(a); t = forward(b); a = backward(ky * s + t); b = backward(m * s); c = backward(t); m = m + s
    total = sum(abs2(t)))";
  std::list<PaperFormula> formulas;
  formulas.push_back(formula_on({96, 3}, Kind::r2c, Precision::float64, "transforms=dft,none modes=64x3", real));
  formulas.push_back(formula_on({150, 2}, Kind::r2c, Precision::float32, "transforms=dft,none support=99x2", real));
  formulas.push_back(formula_on({15, 3}, Kind::r2c, Precision::float64, "transforms=dft,none", real));
  formulas.push_back(formula_on({3, 72}, Kind::c2c, Precision::float64, "transforms=none,dft modes=3x48", complex));
  formulas.push_back(formula_on({3, 20}, Kind::c2c, Precision::float32, "transforms=none,dst2 modes=3x13", complex));
  expect_kernels_right(formulas);
}

TEST(FormulaKernelsOnTheHost, HeadsAndTailsUpdateTheirArrays) {
  const char* const step = R"(
    spectral u, v; number dt, energy
    energy = sum(abs2(u)); u = u + dt * v
    U = backward(u); V = backward(ky * v); a = forward(U * V); b = forward(U * U)
    v = v + kx * a - ky * b)";
  std::list<PaperFormula> formulas;
  formulas.push_back(formula_on({6, 36}, Kind::r2c, Precision::float64, "modes=4x24", step));
  formulas.push_back(formula_on({4, 18}, Kind::r2r, Precision::float32, "transforms=dct2,r2hc modes=4x12", step));
  formulas.push_back(formula_on({74, 101}, Kind::r2c, Precision::float64, "modes=50x66", step));
  expect_kernels_right(formulas);
}

TEST(FormulaKernelsOnTheHost, RandomFormulas) {
  std::list<PaperFormula> formulas;
  const Index first = from_environment("DTFFT_TEST_SEED", 1);
  for (Index seed = first; seed < first + from_environment("DTFFT_TEST_PLANS", 6); ++seed) {
    formulas.push_back(random_gpu_formula(seed, Engine::native));
  }
  expect_kernels_right(formulas);
}

}  // namespace
}  // namespace dtfft::test
