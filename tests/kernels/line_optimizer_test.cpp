// The line kernel's configurations and their model. None of it needs a GPU.
#include <gmock/gmock.h>

#include <cstdlib>
#include <set>

#include "backends/fft/engine.hpp"
#include "backends/fft/native_gpu/lowering.hpp"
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
  EXPECT_EQ(parse_line_choice("fft:16*24:3x8/2@8"), (LineChoice{{16, 24}, 3, 8, 2, 8}));
  for (const char* text : {"", "fft:16:2x8/2@1", "fft:2x8/2@4", "fft:", "fft:24x8/2", "fft:16*0:24x8/2",
                           "fft:16:24*8x2", "tiled:32x8+1", "16:24x8/2"}) {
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

TEST(LineOptimizer, TypeOneTakesHalfItsCoreAndLongLinesTakeClusters) {
  const auto choice = [](const char* lines, const char* gpu = "h100") {
    return rank_default_line_kernels(line_case(lines), named_gpu(gpu)).at(0).choice;
  };
  EXPECT_EQ(core_method(LineKind::dct1, 513, choice("dct1 y 513x513x4 double").radices), CoreMethod::mirrored);
  EXPECT_EQ(core_method(LineKind::dst1, 512, choice("dst1 x 512x512x4 double").radices), CoreMethod::mirrored);
  EXPECT_GT(choice("dft y 2049x4096x2 single").cluster, 1);
  EXPECT_EQ(choice("dft y 2049x4096x2 single", "a100").cluster, 1);
}

TEST(LineOptimizer, RefusesStoredChoicesForOtherLines) {
  const LineList list = line_case("dft y 64x509x4 double");
  const auto reason = [&](const char* choice) {
    return why_not(list, parse_line_choice(choice).value(), named_gpu("h100"));
  };
  EXPECT_EQ(reason("fft:32*32:32x4/2"), "");
  for (const char* choice : {"fft:32*31:32x4/2", "fft:509:2x4/2", "fft:32*32:4x8/2@8", "fft:37*32:32x4/2",
                             "fft:1024*1024*1024*1024:1x1/1"}) {
    EXPECT_EQ(reason(choice), "it is for other lines") << choice;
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
    EXPECT_TRUE(!has_factors_up_to(largest_whole_prime, length) ||
                has_kernel(fmt::format("convolve z 2x2x{} {}", length, precision)))
        << length;
    EXPECT_TRUE(!has_factors_up_to(largest_whole_prime, length) ||
                has_kernel(fmt::format("advect x {}x2x2 {}", 2 * length, precision)))
        << length;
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

TEST(LineOptimizer, ItsRegretForLargePrimesTypeOneAndClustersIsSmall) {
  const LineSweep sweep = read_line_sweep(DTFFT_LENGTH_SWEEP);
  ASSERT_GT(sweep.held_out.size(), 20);
  EXPECT_LE(summarise(sweep.held_out, [](const SweptLines& one) { return one.regret_of(fitted_line_weights); }).mean,
            1.10);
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

/// Whether the engine accepts these lines. If it does, each of its passes over them must have a kernel.
bool expect_a_kernel_if_accepted(const AxisFft& fft, Element element, const GpuProfile& gpu) {
  const Options options;
  const std::vector<Engine> none_failed;
  const Element spectral = fft.result(element);
  const EngineContext context{.options = options,
                              .gpu = gpu,
                              .failed = none_failed,
                              .fusion = Fusion::strides,
                              .spectral = spectral,
                              .elements_per_rank = fft.length};
  if (!native_gpu_engine().why_not(context, fft).empty()) {
    return false;
  }
  Schedule schedule;
  const auto dense = [&](Index points, Element stored) {
    const Box box = Box{{}, {3, 3, 1, 1}}.with(fft.axis, 0, points);
    return Operand{box, stored, {schedule.add_temporary(box, natural_order, stored)}};
  };
  const Stage stage{"", dense(fft.length, element), dense(fft.full(), spectral), {fft}};
  for (const LineList& list : line_passes(native_gpu_engine().lower(context, stage, schedule).front())) {
    int fitting = 0;
    for (const std::vector<int>& radices : radix_candidates(list)) {
      if (fits_a_block(shape_of(list), radices, gpu)) {  // Any of those may be the default.
        ++fitting;
        EXPECT_FALSE(line_candidates(list, radices, gpu).empty()) << fft.length;
      }
    }
    EXPECT_GT(fitting, 0) << fft.length;
  }
  return true;
}

// It takes a sample of the lengths, and all of them with DTFFT_TEST_ALL=1.
TEST(NativeGpuEngine, HasAKernelForEveryLengthThatItAccepts) {
  const bool takes_all = std::getenv("DTFFT_TEST_ALL") != nullptr;  // NOLINT(concurrency-mt-unsafe)
  const std::set<Index> once_wrong{5005, 9317, 11011, 14641};
  for (Index length = 2; length <= 48000; ++length) {
    if (!takes_all && length % (length < 1100 ? 37 : 1009) != 2 && !once_wrong.contains(length)) {
      continue;
    }
    const GpuProfile gpu = named_gpu("h100");
    for (const Precision precision : {Precision::float32, Precision::float64}) {
      const auto accepts = [&](int axis, Transform transform, bool is_complex) {
        AxisFft fft{.axis = axis,
                    .transform = transform,
                    .halves = transform == Transform::dft && !is_complex,
                    .length = length};
        fft.low = fft.slots = fft.full();
        return expect_a_kernel_if_accepted(fft, {precision, is_complex}, gpu);
      };
      const std::array accepted{accepts(0, Transform::dft, true),   accepts(1, Transform::dft, true),
                                accepts(0, Transform::dft, false),  accepts(1, Transform::dct2, true),
                                accepts(0, Transform::dct1, false), accepts(1, Transform::dst1, true)};
      EXPECT_TRUE(length > 2048 || std::ranges::count(accepted, false) == 0) << length;
    }
  }
}

TEST(NativeGpuEngine, TakesWhatItCanAndSaysWhyNotOtherwise) {
  EXPECT_EQ(engine_on_paper({768, 1001, 500}, "auto"), "native");
  EXPECT_EQ(engine_on_paper({768, 1001, 500}, "fftw"), "native");
  EXPECT_EQ(engine_on_paper({768, 1001, 500}, "cufft"), "cufft");
  EXPECT_EQ(engine_on_paper({64, 509, 64}, "auto"), "native");
  EXPECT_EQ(engine_on_paper({4096, 4096}, "native"), "native");
  EXPECT_EQ(engine_on_paper({64, 8191, 64}, "auto"), "native+cufft");
  EXPECT_THAT(engine_on_paper({64, 8191, 64}, "native"), HasSubstr("cannot transform y: a line of 8191 points"));
  EXPECT_EQ(engine_on_paper({9317, 4, 4}, "auto"), "native+cufft");
  EXPECT_THAT(engine_on_paper({9317, 4, 4}, "native"), HasSubstr("no kernel for 9317 points fits a block"));
  EXPECT_THAT(engine_on_paper({65536, 2}, "native"), HasSubstr("shared memory"));
  EXPECT_THAT(engine_on_paper({8192, 2}, "native", "v100"), HasSubstr("shared memory"));
}

}  // namespace
}  // namespace dtfft::detail
