// What rounds move and hold, counted on paper.
#include <gtest/gtest.h>

#include "plans/paper/simulated_check.hpp"
#include "support/bricks.hpp"
#include "support/case.hpp"

namespace dtfft::test {
namespace {

/// The local fields that a transform in place reads and writes in steps of some name, within 0.3 fields on 16 ranks.
double fields_moved_by(const std::string& step_name, const std::string& more_options) {
  constexpr Index field_bytes = Index{16} << 20;
  Options options = parse_options("in_place=true grid=1x16 " + more_options);
  options.max_workspace = field_bytes * 3 / 10;
  const Report report = explain({256, 256, 256}, Kind::c2c, Precision::float64, options, {16});
  EXPECT_LE(report.workspace_bytes + field_bytes / report.rounds, options.max_workspace);  // With the peers' pages.
  Index bytes = 0;
  for (const StepReport& step : report.steps) {
    bytes += step.name.starts_with(step_name) ? step.memory_bytes : 0;
  }
  return static_cast<double>(bytes) / (2 * field_bytes);
}

TEST(PaperRounds, FewTilesMoveTwice) {
  EXPECT_EQ(fields_moved_by("put away", ""), 15.0 / 16);
  EXPECT_LT(fields_moved_by("make room", ""), 0.1);
}

TEST(PaperRounds, ASpectrumInOrderTakesTwoTransformsAndTwoCopies) {
  EXPECT_EQ(fields_moved_by("", "spectrum=x_pencil"), 4);
}

TEST(PaperRounds, MessagesBringASpectrumBackInAboutOneFieldWithoutALimit) {
  for (const Operation operation : {Operation::forward(), Operation::backward()}) {
    const Options options = parse_options("backend=alltoall spectrum=x_pencil grid=1x4");
    const Report report = explain({128, 128, 256}, Kind::r2c, Precision::float64, options, {4}, operation);
    EXPECT_LE(report.workspace_bytes, report.field_bytes * 6 / 5);
  }
}

// Slices of the slowest axis would fill one receiver after the other.
TEST(PaperRounds, AnArrayWhoseSlowestAxisGetsDividedFitsAThirdOfAField) {
  constexpr Index n = 256;
  constexpr int ranks = 4;
  const Problem cube{
      {4, n, n}, Kind::c2c, Precision::float64, parse_options("in_place=true transforms=none,none,none")};
  const auto add_layouts = [](Problem& own, int rank) { add_ordered_layouts(own, {"xzy", "xzy"}, rank, ranks); };
  PaperPlan plan(cube, {{1, ranks}, Backend::direct}, std::vector<int>(ranks), add_layouts);
  plan.saving.rounds = 16;
  for (const detail::Schedule& schedule : plan.schedules(Operation::forward())) {
    EXPECT_LE(schedule.workspace_bytes, schedule.field_bytes * 3 / 20);  // Peers map as much again.
  }
}

TEST(PaperRounds, EveryKindIsRightOnGpus) {
  const Index first = from_environment("DTFFT_TEST_SEED", 1);
  for (Index seed = first; seed < first + from_environment("DTFFT_TEST_PLANS", 24) && !HasFailure(); ++seed) {
    Random random(seed);
    PaperPlan plan = random_gpu_plan(random, seed % 2 == 0 ? Engine::cufft : Engine::automatic);
    if (Problem problem = plan.problem(); seed % 4 < 2) {
      problem.options.spectrum = Spectrum::x_pencil;
      const Grid slabs = problem.dims.size() == 2 ? Grid{2, 1} : Grid{1, 2};
      plan = PaperPlan(problem, {slabs, random.pick<Backend>({Backend::direct, Backend::p2p}), 1, Fusion::strides},
                       {0, 0});
    }
    const Index fields = plan.fields.value_or(plan.problem().options.batch);
    if (fields > 1 && plan.problem().options.in_place) {
      continue;
    }
    plan.saving = {.overlap = detail::Overlap::none,
                   .parts = fields,
                   .rounds = static_cast<int>(random.between(2, 5)),
                   .returns = true,
                   .spare_bytes = random.pick<Index>({0, 512, 4096}),
                   .keeps_last_round = random.one_in(2)};
    SCOPED_TRACE(testing::Message() << "seed " << seed << ": " << plan.text());
    for (const Operation operation : {Operation::forward(), Operation::backward(), Operation::convolve(),
                                      Operation::transpose(Space::x_pencil, Space::y_pencil)}) {
      expect_right(plan, operation, random);
    }
  }
}

}  // namespace
}  // namespace dtfft::test
