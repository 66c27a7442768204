// The line kernel's configurations and their model. None of it needs a GPU.
#include <gmock/gmock.h>

#include "kernels/line_regret.hpp"
#include "kernels/optimizer/line_traffic.hpp"

namespace dtfft::detail {
namespace {

using testing::HasSubstr;

LineTraffic traffic_of(const std::string& lines, const char* choice) {
  return {line_case(lines), parse_line_choice(choice).value(), 32};
}

TEST(LineChoice, HasOneTextForm) {
  EXPECT_EQ(parse_line_choice("fft:16*24:24x8/2"), (LineChoice{{16, 24}, 24, 8, 2}));
  for (const char* text : {"", "fft:", "fft:24x8/2", "fft:16*0:24x8/2", "fft:16:24*8x2", "tiled:32x8+1", "16:24x8/2"}) {
    EXPECT_FALSE(parse_line_choice(text)) << text;
  }
}

TEST(LineTraffic, CountsSectorsRequestsAndBankPasses) {
  const LineTraffic aligned = traffic_of("dft y 256x256x4 double", "fft:16*16:16x8/2");
  EXPECT_EQ(aligned.stores.sectors, 1);
  EXPECT_EQ(aligned.stores.requests, 1);
  EXPECT_EQ(aligned.bank_passes, 2);  // One write and one read, without conflicts.
  EXPECT_EQ(traffic_of("dft y 256x256x4 double", "fft:16*16:16x4/2").stores.requests, 2);
  // Every second row begins in the middle of a sector, and so has five for its 128 bytes.
  EXPECT_EQ(traffic_of("dft y 257x256x4 double", "fft:16*16:16x8/2").stores.sectors, 4.5 / 4);
}

TEST(LineOptimizer, EveryLengthUpTo4096HasAKernelOnHopper) {
  const GpuProfile gpu = named_gpu("h100");
  for (int length = 1; length <= 4096; ++length) {
    for (const char* precision : {"single", "double"}) {
      if (!has_radices(length)) {
        continue;
      }
      const LineList list = line_case(fmt::format("dft y 8x{}x1 {}", length, precision));
      for (const std::vector<int>& radices : radix_candidates(length, list.precision)) {
        EXPECT_FALSE(line_candidates(list, radices, gpu).empty()) << length << " " << precision;
      }
      EXPECT_FALSE(radix_candidates(length, list.precision).empty()) << length << " " << precision;
    }
  }
}

TEST(LineOptimizer, EveryLengthUpTo1100HasATurnKernel) {
  const GpuProfile gpu = named_gpu("h100");
  const auto has_kernel = [&](const std::string& lines) {
    const LineList list = line_case(lines);
    const auto has_candidates = [&](const auto& radices) { return !line_candidates(list, radices, gpu).empty(); };
    return list.method == LineMethod::turn && std::ranges::any_of(radix_candidates(list), has_candidates);
  };
  for (int length = 2; length <= 1100; ++length) {
    const char* const precision = length % 3 == 0 ? "single" : "double";
    EXPECT_TRUE(!has_radices(length) || has_kernel(fmt::format("convolve z 2x2x{} {}", length, precision))) << length;
    EXPECT_TRUE(!has_radices(length) || has_kernel(fmt::format("advect x {}x2x2 {}", 2 * length, precision))) << length;
  }
}

TEST(LineOptimizer, TheRadicesDoNotDependOnTheArray) {
  const auto radices = [](const char* lines) {
    return rank_default_line_kernels(line_case(lines), named_gpu("h100")).at(0).choice.radices;
  };
  EXPECT_EQ(radices("dft y 512x768x512 double"), radices("dft y 1x768x3 double"));
  EXPECT_EQ(radices("dft z 193x384x384 single"), radices("dft z 64x2x384 single"));
  EXPECT_EQ(radices("advect x 384x384x384 single"), radices("advect x 384x3x2 single"));
}

TEST(LineOptimizer, ItsRegretOnTheHeldOutSweepIsSmall) {
  const LineSweep sweep = read_line_sweep(DTFFT_LINE_SWEEP);
  ASSERT_GT(sweep.held_out.size(), 20);
  EXPECT_LE(summarise(sweep.held_out, [](const SweptLines& one) { return one.regret_of(fitted_line_weights); }).mean,
            1.05);
}

TEST(LineOptimizer, ItsRegretForTurnsIsSmall) {
  const LineSweep sweep = read_line_sweep(DTFFT_TURN_SWEEP);
  ASSERT_GT(sweep.held_out.size(), 5);
  EXPECT_LE(summarise(sweep.held_out, [](const SweptLines& one) { return one.regret_of(fitted_turn_weights); }).mean,
            1.05);
}

/// The names of the steps that have a Program, each followed by "; ".
std::string programs_on_paper(const Dims& dims, const char* fusion, const std::string& formula) {
  std::string names;
  const Report report =
      explain(dims, Kind::r2c, Precision::float64, Options{}.set("fusion", fusion), {.gpu = "h100"}, formula);
  for (const StepReport& step : report.steps) {
    if (step.name.find("formula") != std::string::npos && !names.ends_with(step.name + "; ")) {
      names += step.name + "; ";
    }
  }
  return names;
}

TEST(NativeGpuEngine, FusesWhatFitsAndGains) {
  const std::string& project = swept_formulas().at("project").text;
  EXPECT_EQ(programs_on_paper({64, 64, 64}, "auto", project), "c2r x, formula 3>3, r2c x; dft z, formula 3>0; ");
  EXPECT_EQ(programs_on_paper({64, 64, 64}, "none", project), "formula 3>3; formula 3>0; ");
  EXPECT_EQ(programs_on_paper({8192, 4, 2048}, "auto", project), "formula 3>3; formula 3>0; ");

  const std::string& gradient = swept_formulas().at("gradient").text;
  EXPECT_EQ(programs_on_paper({8, 8, 256}, "auto", gradient), "dft z, formula 1>3, idft z; ");
  EXPECT_EQ(programs_on_paper({8, 8, 2048}, "auto", gradient), "formula 1>3, idft z; ");
  EXPECT_EQ(programs_on_paper({8, 8, 8}, "auto", "physical a; number power[4]; power = bins(kx, abs2(forward(a)))"),
            "formula 1>0; ");
}

TEST(NativeGpuEngine, ExplainsTheKernelsOfAFormula) {
  const Report report =
      explain({96, 96, 96}, Kind::r2c, Precision::float32, {}, {.gpu = "h100"}, swept_formulas().at("advect").text);
  for (const char* step : {"formula 0>6, idft z", "c2r x, formula 6>3, r2c x"}) {
    const auto found = std::ranges::find(report.kernels, step, &KernelReport::step);
    ASSERT_NE(found, report.kernels.end()) << step;
    EXPECT_GT(found->candidates.size(), 1) << step;
  }
}

std::string engine_on_paper(const Dims& dims, const char* engine, const char* gpu = "h100") {
  try {
    return explain(dims, Kind::c2c, Precision::float64, Options{}.set("engine", engine), {.gpu = gpu}).engine;
  } catch (const Error& error) {
    return error.what();
  }
}

TEST(NativeGpuEngine, TakesWhatItCanAndSaysWhyNotOtherwise) {
  EXPECT_EQ(engine_on_paper({768, 1001, 500}, "auto"), "native");
  EXPECT_EQ(engine_on_paper({768, 1001, 500}, "fftw"), "native");
  EXPECT_EQ(engine_on_paper({768, 1001, 500}, "cufft"), "cufft");
  EXPECT_EQ(engine_on_paper({64, 509, 64}, "auto"), "native+cufft");
  EXPECT_EQ(engine_on_paper({4096, 4096}, "native"), "native");
  EXPECT_THAT(engine_on_paper({64, 509, 64}, "native"), HasSubstr("cannot transform y: its length 509"));
  EXPECT_EQ(engine_on_paper({9317, 4, 4}, "auto"), "native+cufft");
  EXPECT_THAT(engine_on_paper({9317, 4, 4}, "native"), HasSubstr("no kernel for 9317 points fits a block"));
  EXPECT_THAT(engine_on_paper({65536, 2}, "native"), HasSubstr("shared memory"));
  EXPECT_THAT(engine_on_paper({8192, 2}, "native", "v100"), HasSubstr("shared memory"));
}

}  // namespace
}  // namespace dtfft::detail
