// Stages whose lines lie in more blocks than a kernel's arguments hold, by the kernels' source on the host.
#include <gtest/gtest.h>

#include <list>

#include "backends/fft/native_gpu/lowering.hpp"
#include "kernels/line_emulator.hpp"
#include "kernels/peer_stage.hpp"
#include "plans/paper/simulated_check.hpp"
#include "plans/paper/simulated_formula.hpp"

namespace dtfft::test {
namespace {

/// On nodes of four ranks.
PaperPlan plan_among(detail::Choices choices, const Dims& dims, Kind kind, const std::string& options) {
  std::vector<int> nodes(static_cast<std::size_t>(choices.grid.p) * choices.grid.q);
  std::ranges::generate(nodes, [rank = 0]() mutable { return rank++ / 4; });
  Problem problem{dims, kind, Precision::float64, parse_options("device=cuda engine=native " + options)};
  problem.options.chunks = choices.chunks;
  return {problem, choices, nodes};
}

void expect_tables_and_no_copies(const detail::Schedule& schedule) {
  bool has_table = false;
  for (const detail::Stage& stage : schedule.stages) {
    ASSERT_FALSE(stage.is_copy()) << stage.name;
    if (stage.ffts().empty()) {
      continue;
    }
    const detail::LineList first =
        takes_planes(stage) ? detail::PlaneList::of(stage).value().axes[0] : line_passes(stage).front();
    has_table = has_table || first.input.table || first.output.table;
  }
  EXPECT_TRUE(has_table);
}

void expect_right_among_many(const PaperPlan& plan, const std::vector<Operation>& operations) {
  SCOPED_TRACE(plan.text());
  LineEmulator emulator;
  for (const Operation operation : operations) {
    const std::vector<detail::Schedule> schedules = plan.schedules(operation);
    expect_tables_and_no_copies(schedules.front());
    emulator.add(schedules);
  }
  emulator.compile();
  Random random(1);
  for (const Operation operation : operations) {
    expect_right(plan, operation, random, std::bind_front(&LineEmulator::run, &emulator));
  }
}

TEST(ManyPeersOnTheHost, UnevenBlocksOfABatchInChunks) {
  expect_right_among_many(plan_among({{1, 34}, Backend::direct, 2}, {2, 45, 40}, Kind::c2c, "batch=2"),
                          {Operation::forward()});
}

TEST(ManyPeersOnTheHost, DroppedModesAndFloatsOnTheWire) {
  expect_right_among_many(plan_among({{1, 33}, Backend::nccl}, {2, 54, 36}, Kind::r2c, "modes=2x36x34 wire=single"),
                          {Operation::convolve()});
}

TEST(ManyPeersOnTheHost, RealLinesAlongX) {
  expect_right_among_many(plan_among({{33, 1}, Backend::p2p}, {72, 35}, Kind::r2r, "transforms=dct2,dst2"),
                          {Operation::backward()});
}

TEST(ManyPeersOnTheHost, BlocksThatCutAnAxisWithoutATransform) {
  expect_right_among_many(
      plan_among({{1, 66}, Backend::p2p}, {6, 70, 66}, Kind::c2c, "transforms=dft,none,dft modes=4x70x66"),
      {Operation::forward()});
}

TEST(ManyPeersOnTheHost, PlanesThatAreGathered) {
  PaperPlan plan = plan_among({{1, 33}, Backend::p2p}, {8, 64, 330}, Kind::c2c, "");
  plan.gpu.l2_bytes = Index{10} * 8 * 64 * 16;
  EXPECT_TRUE(takes_planes(plan.schedules(Operation::backward()).front().stages.back()));
  expect_right_among_many(plan, {Operation::backward()});
}

bool has_fields_in_a_table(const detail::Stage& stage) {
  if (stage.ffts().empty() || stage.pointwise() == nullptr) {
    return false;
  }
  const detail::LineList list = line_passes(stage).front();
  return std::ranges::any_of(list.sides(), [](const auto* side) { return side->table && side->fields > 1; });
}

/// The first random one that has such a Stage.
PaperFormula formula_with_fields_in_a_table() {
  for (std::uint64_t seed = 1; seed <= 50; ++seed) {
    PaperPlan plan = plan_among({{1, 33}, Backend::direct}, {2, 36, 35}, Kind::c2c, "");
    RandomFormula drawn = random_formula(plan.problem(), seed);
    PaperFormula formula{std::move(plan), std::move(drawn), seed};
    if (std::ranges::any_of(formula.schedules().front().stages, has_fields_in_a_table)) {
      return formula;
    }
  }
  throw std::logic_error("No formula has several fields in a table.");
}

TEST(ManyPeersOnTheHost, FormulaOfSeveralFields) {
  const PaperFormula formula = formula_with_fields_in_a_table();
  LineEmulator emulator;
  emulator.add(formula.schedules());
  emulator.compile();
  expect_right(formula, std::bind_front(&LineEmulator::run, &emulator));
}

TEST(ManyPeersOnTheHost, HundredsOfAreasAndSplitLines) {
  const detail::GpuProfile gpu = detail::named_gpu("h100");
  detail::GpuProfile small_gpu = gpu;
  small_gpu.shared_bytes = 32768;
  small_gpu.capability = 80;  // Without clusters.
  std::list<PeerStage> stages;
  for (const auto& [axis, count] : {std::pair{1, detail::Point{2, 1280, 2, 2}}, {2, detail::Point{2, 2, 1280, 2}}}) {
    stages.emplace_back(detail::PeerCase{axis, count, Precision::float32, 512, 512}, gpu);
    for (const int peers : {3, 500}) {
      stages.emplace_back(detail::PeerCase{axis, count, Precision::float64, peers, 8}, small_gpu);
      EXPECT_EQ(line_passes(stages.back().stage()).size(), 2);
    }
  }
  LineEmulator emulator;
  for (const PeerStage& stage : stages) {
    ASSERT_EQ(stage.schedule.stages.size(), 1);
    emulator.add({stage.schedule});
  }
  emulator.compile();
  for (PeerStage& stage : stages) {
    emulator.run(stage.stage(), {stage.addresses(stage.memory.data())});
    stage.expect_transformed(stage.memory);
  }
}

}  // namespace
}  // namespace dtfft::test
