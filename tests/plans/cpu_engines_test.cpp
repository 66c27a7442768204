// What the CPU's two engines promise beyond the right result, and that result for each engine and instruction set.
#include <dtfft/formula.hpp>

#include "kernels/fft/cpu/instruction_set.hpp"
#include "runtime/hooks.hpp"
#include "support/on_device.hpp"
#include "support/plane_wave.hpp"

namespace dtfft::test {
namespace {

class CpuEngines : public OnDevice {
 protected:
  /// Whole and partial tiles, lines that lie in rows and lines that do not, each written to the cache and past it.
  static std::vector<Case> tile_cases(const std::string& options) {
    std::vector<Case> cases;
    for (const Precision precision : {Precision::float64, Precision::float32}) {
      for (const Case& test : std::vector<Case>{
               {.dims = {32, 16, 16}},
               {.dims = {34, 19, 6}, .kind = Kind::r2c, .options = "modes=22x12x4", .convolve = true},
               {.dims = {75, 134, 2}, .options = "modes=49x100x2"},
               {.dims = {32, 16, 5}, .kind = Kind::r2r, .options = "transforms=dct2,dst1,r2hc", .convolve = true},
               {.dims = {20, 67}, .options = "transforms=dft,dct4 threads=2 multiplier=real", .convolve = true},
               {.dims = {18, 9, 7}, .options = "batch=2", .bricks = {Space::physical, Space::spectral}}}) {
        for (const bool streamed : {false, true}) {
          cases.push_back(test);
          cases.back().options += " " + options;
          cases.back().precision = precision;
          cases.back().streamed = streamed;
        }
      }
    }
    Random(size_of()).shuffle(cases);
    cases.resize(size_of() > 2 ? 4 : cases.size());
    return cases;
  }
};
INSTANTIATE_TEST_SUITE_P(Cpu, CpuEngines, testing::Values(Device::cpu));

TEST_P(CpuEngines, EveryInstructionSetIsRight) {
  for (const detail::cpu::InstructionSet& set : detail::cpu::instruction_sets()) {
    SCOPED_TRACE(set.copies->name);
    const ScopedVariable chosen("DTFFT_INSTRUCTIONS", set.copies->name);
    check_each(tile_cases("engine=native"), 1);
  }
}

// Whole and partial tiles, lines in several segments, and rows that cross.
TEST_P(CpuEngines, EveryInstructionSetRunsFormulas) {
  std::vector<Case> cases{
      {.dims = {34, 19, 6}, .kind = Kind::r2c, .options = "modes=22x12x4 threads=2", .streamed = true},
      {.dims = {700, 17}, .options = "transforms=none,dft", .precision = Precision::float32, .unfused = true},
      {.dims = {18, 9, 17}, .options = "support=18x9x11", .orders = {"zyx", "xzy"}}};
  cases.resize(size_of() > 2 ? 1 : cases.size());
  std::uint64_t seed = 100 * static_cast<std::uint64_t>(size_of());
  for (const detail::cpu::InstructionSet& set : detail::cpu::instruction_sets()) {
    SCOPED_TRACE(set.copies->name);
    const ScopedVariable chosen("DTFFT_INSTRUCTIONS", set.copies->name);
    for (Case test : cases) {
      test.formula = true;
      test.seed = ++seed;
      check(test);
    }
  }
}

/// The result of a formula that takes and gives two fields of one space, on made-up input.
std::vector<std::complex<double>> formula_result(const Case& test, const std::string& text, Space space) {
  const bool was_unfused = std::exchange(detail::test_hooks().formulas_are_unfused, test.unfused);
  AnyPlan made = make_plan({test.dims, test.kind, test.precision, parse_options(test.options)});
  const Formula formula(made, text);
  detail::test_hooks().formulas_are_unfused = was_unfused;
  const auto is_fused = [](const StepReport& step) {
    return contains(step.name, "formula") && contains(step.name, "dft");
  };
  EXPECT_EQ(std::ranges::any_of(formula.report().steps, is_fused), !test.unfused) << formula.describe();
  const Index size = made.layout(space).size;
  std::vector<std::complex<double>> fields(2 * size);
  Random random(1);
  std::ranges::generate(fields, [&] { return std::complex<double>{random.real(), random.real()}; });
  formula(fields.data(), fields.data() + size);
  return fields;
}

// These are too large for the oracle: planes that leave the cache field by field, and long lines with a single lane.
TEST_P(CpuEngines, LargeFormulasHaveTheBitsOfUnfusedOnes) {
  if (size_of() > 2) {
    GTEST_SKIP() << "Runs on 1 and 2 ranks.";
  }
  const std::string from_modes =
      "spectral a, b; A = backward(a); B = backward(i*ky*b); C = backward(kx*a); a = forward(A*B + y); b = "
      "forward(C*A)";
  const std::string from_points =
      "physical a, b; A = forward(a); B = forward(x*b); a = backward(ky*A + B); b = backward(A)";
  for (Case test : std::vector<Case>{{.dims = {260, 200, 6}, .kind = Kind::r2c, .options = "modes=250x130x4 threads=2"},
                                     {.dims = {8200, 4}, .options = "modes=6000x4"},
                                     {.dims = {4, 4099}, .options = "support=4x3000"}}) {
    const Space space = test.dims[0] == 4 ? Space::physical : Space::spectral;
    const std::string& text = space == Space::physical ? from_points : from_modes;
    const std::vector<std::complex<double>> fused = formula_result(test, text, space);
    test.unfused = true;
    EXPECT_TRUE(fused == formula_result(test, text, space)) << to_string(test);
  }
}

TEST_P(CpuEngines, UnknownInstructionsOfOneRankAreRefusedOnAll) {
  const ScopedVariable chosen("DTFFT_INSTRUCTIONS", rank_in() == 0 ? "mmx" : "auto");
  expect_refused({.dims = {16, 16}}, {"DTFFT_INSTRUCTIONS is 'mmx'", "portable"}, ErrorCode::invalid_argument);
}

TEST_P(CpuEngines, FftwIsRightOrRefused) {
  if (!has_fftw()) {
    expect_refused({.dims = {8, 8}, .options = "engine=fftw"}, {"engine=fftw", "no FFTW"}, ErrorCode::unsupported);
    return;
  }
  EXPECT_EQ(plan({.dims = {8, 8}, .options = "engine=fftw"}).report().engine, "fftw");
  std::vector<Case> cases = tile_cases("engine=fftw");
  cases.resize(4);  // FFTW measures each.
  check_each(cases, 1);
}

TEST_P(CpuEngines, LongLinesAreRightWhereverTheyLie) {
  for (const Dims& dims : {Dims{16400, 3, 1}, Dims{4, 8200, 1}, Dims{36, 2, 4099}}) {
    AnyPlan made = plan({.dims = dims, .kind = Kind::r2c, .options = "threads=2"});
    EXPECT_LT(plane_wave_error(made, {1, 1, dims[2] / 3}), error_bound(Precision::float64)) << dims[0];
  }
}

TEST_P(CpuEngines, FewLongLinesTakeFewLinesOfMemory) {
  constexpr Index length = 1 << 15;
  constexpr Index line_bytes = length * sizeof(std::complex<float>);
  const auto lines_of_memory = [&](const std::string& options) {
    const Case test{.dims = {length, 2}, .options = options, .precision = Precision::float32, .comm = MPI_COMM_SELF};
    return plan(test).report().engine_bytes / line_bytes;
  };
  // Each of the two threads that have work takes two lines and a band. Each direction takes a line of twiddles.
  EXPECT_GE(lines_of_memory("transforms=dft,none threads=32"), 2 * 2 + 2);
  EXPECT_LE(lines_of_memory("transforms=dft,none threads=32"), 2 * 3 + 2);
  if (has_fftw()) {
    EXPECT_LE(lines_of_memory("transforms=dft,none threads=32 engine=fftw"), 2 * 2);
  }
}

}  // namespace
}  // namespace dtfft::test
