#include <fmt/format.h>
#include <gtest/gtest.h>

#include <cmath>
#include <dtfft/advise.hpp>
#include <dtfft/report.hpp>
#include <fstream>
#include <sstream>

#include "plans/choose/cost.hpp"
#include "plans/choose/paper_plan.hpp"
#include "plans/problem/option_text.hpp"
#include "plans/schedule/memory/affordable_schedule.hpp"
#include "support/names.hpp"

namespace dtfft::detail {
namespace {

/// For a text such as "64x64x64 r2c double 8 4 h100", with the ranks and those of a node.
Report report_for(const std::string& text) {
  std::istringstream words(text);
  std::string dims;
  std::string kind;
  std::string precision;
  Machine machine;
  words >> dims >> kind >> precision >> machine.ranks >> machine.ranks_per_node >> machine.gpu;
  if (machine.gpu == "cpu") {
    machine.gpu.clear();
  }
  return forward_on_paper(parse_dims(dims), parse_name<Kind>(kind, "a kind"),
                          parse_name<Precision>(precision, "a precision"), {}, machine)
      .report;
}

TEST(CostModel, ChoosesWhatRelease2Chose) {
  std::ifstream table(RELEASE2_CHOICES);
  int cases = 0;
  for (std::string line; std::getline(table, line);) {
    if (!line.starts_with('#')) {
      const std::string problem = line.substr(0, line.find(" :"));
      Report report = report_for(problem);
      if (!report.machine.gpu.empty() && report.machine.ranks_per_node > 1) {
        EXPECT_EQ(report.backend, "direct") << problem;  // Release 2 left it to a measurement, and said nccl on paper.
        report.backend = "nccl";
      }
      if (!report.machine.gpu.empty()) {  // Release 2 left their large primes to cuFFT, which alone has fusions.
        EXPECT_EQ(report.engine, "native") << problem;
        report.fusion = line.substr(line.rfind(' ') + 1);
      }
      EXPECT_EQ(fmt::format("{} : {} {} {}{}{}", problem, grid_text(report.grid), report.backend, report.chunks,
                            report.fusion.empty() ? "" : " ", report.fusion),
                line);
      ++cases;
    }
  }
  EXPECT_EQ(cases, 61);
}

TEST(CostModel, GivesAPlanAndAdviceOneTime) {
  const Dims dims{243, 262, 96};
  for (const Machine& machine : {Machine{}, Machine{.ranks = 12, .ranks_per_node = 4}, Machine{.gpu = "a100"}}) {
    const Advice advice =
        advise(dims, Kind::r2c, Precision::float32, {.machine = machine, .fixed = {true, true, true}});
    EXPECT_DOUBLE_EQ(advice.given.predicted_seconds,
                     explain(dims, Kind::r2c, Precision::float32, {}, machine).predicted_seconds);
  }
}

/// A plan on paper sees only rank 0, which always has data.
TEST(CostModel, TakesRanksWithoutDataAndStagesWithoutAnAxis) {
  constexpr int ranks = 6;
  const std::vector only_x{Transform::dft, Transform::none, Transform::none};
  const Options variants[] = {{.device = Device::cpu},
                              {.device = Device::cpu, .transforms = only_x},
                              {.device = Device::cuda, .engine = Engine::native},
                              {.device = Device::cuda, .engine = Engine::cufft},
                              {.device = Device::cuda, .transforms = only_x}};
  for (const Options& options : variants) {
    for (int rank = 0; rank < ranks; ++rank) {
      const Problem problem({2, 2, 2}, Kind::r2c, Precision::float64, options, ranks, rank);
      const Platform platform{RankMap(rank, std::vector(ranks, 0), problem.options.device),
                              with_typical_rates({.ranks = ranks, .gpu = problem.on_gpu() ? "h100" : ""}),
                              named_gpu("h100")};
      const Choices choices{.grid = {2, 3}, .backend = Backend::p2p, .chunks = 1, .fusion = Fusion::strides};
      const Spaces spaces(problem, choices.grid, rank);
      for (const Operation operation : {Operation::backward(), Operation::convolve()}) {
        const Schedule schedule = make_affordable_schedule(problem, spaces, choices, platform, operation);
        EXPECT_TRUE(std::isfinite(assess(schedule, problem, choices, platform).predicted_seconds))
            << "variant " << &options - variants << " on rank " << rank;
      }
    }
  }
}

/// Each pair differs in what its comment names. The times are from `advisor_regret` and `dtfft_benchmark`, on a Xeon
/// and on an H200.
TEST(CostModel, KnowsWhatMakesASizeSlow) {
  struct Pair {
    const char* slow;
    const char* fast;
    const char* problem;
    double measured_ratio;
  };
  const Pair pairs[] = {
      {"157x97x156", "160x100x160", "c2c double 1 1 cpu", 2.60},    // Two convolutions.
      {"145x171x123", "150x175x128", "c2c double 1 1 cpu", 1.34},   // The radices 29, 19 and 41.
      {"385x384x384", "384x384x384", "r2c single 1 1 h200", 1.28},  // An odd number of real points.
      {"509x509x509", "512x512x512", "r2c double 1 1 h200", 2.59},  // Large primes.
  };
  for (const auto& [slow, fast, problem, measured_ratio] : pairs) {
    const double ratio = report_for(fmt::format("{} {}", slow, problem)).predicted_seconds /
                         report_for(fmt::format("{} {}", fast, problem)).predicted_seconds;
    const double share_of_the_loss = (ratio - 1) / (measured_ratio - 1);
    EXPECT_GT(share_of_the_loss, 0.5) << slow << ' ' << problem;
    EXPECT_LT(share_of_the_loss, 2) << slow << ' ' << problem;
  }
}

}  // namespace
}  // namespace dtfft::detail
