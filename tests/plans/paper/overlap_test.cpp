// Which Stages run while an exchange between nodes is in flight, and in how much memory. On paper.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <dtfft/report.hpp>

#include "plans/choose/cost.hpp"
#include "plans/choose/planner.hpp"
#include "plans/schedule/memory/affordable_schedule.hpp"
#include "plans/schedule/scheduler.hpp"
#include "support/case.hpp"

namespace dtfft::test {
namespace {

struct Cube {
  std::string options{};
  Kind kind = Kind::c2c;
  int ranks = 4;
  int ranks_per_node = 2;
  Index n = 256;

  /// As explain() gives it, but without the slow ranking of GPU kernels.
  [[nodiscard]] Report report(Operation operation = Operation::forward()) const {
    const detail::Problem problem({n, n, n}, kind, Precision::float64, parse_options(options), ranks, 0);
    std::vector<int> node_of(ranks);
    std::ranges::generate(node_of, [this, rank = 0]() mutable { return rank++ / ranks_per_node; });
    const Machine machine{.ranks = ranks, .ranks_per_node = ranks_per_node, .gpu = problem.on_gpu() ? "h100" : ""};
    detail::Platform platform{
        {0, node_of, problem.options.device}, detail::with_typical_rates(machine), detail::named_gpu("h100")};
    platform.ranks.one_gpu_per_node = !problem.on_gpu() || ranks_per_node == 1;
    platform.ranks.gpu_aware_mpi = problem.options.gpu_aware_mpi == GpuAwareMpi::on;
    detail::PlanningRanks on_paper;
    detail::Selector model{detail::SelectorSettings{}};
    const detail::Choices choices = make_choices(problem, platform, on_paper, model);
    const detail::Spaces spaces(problem, choices.grid, 0);
    return assess(make_affordable_schedule(problem, spaces, choices, platform, operation), problem, choices, platform,
                  detail::CostDetail::lengths);
  }
};

/// The steps between the first and the last message, by whether they come before the first wait for one.
struct Hidden {
  int sender_stages = 0;
  int receiver_stages = 0;
};

Hidden hidden_in(const Report& report) {
  Hidden hidden;
  int in_flight = 0;
  bool receiving = false;
  for (const StepReport& step : report.steps) {
    if (step.name.starts_with("send ")) {
      ++in_flight;
      receiving = false;
    } else if (step.name.starts_with("receive ") && !step.name.ends_with("directly")) {
      --in_flight;
      receiving = true;
    } else if (step.memory_bytes > 0 && in_flight > 0) {
      ++(receiving ? hidden.receiver_stages : hidden.sender_stages);
    }
  }
  return hidden;
}

Index network_bytes(const Report& report) {
  Index bytes = 0;
  for (const StepReport& step : report.steps) {
    bytes += step.network_bytes;
  }
  return bytes;
}

TEST(Overlap, BothStagesRunWhileBlocksCrossTheNetwork) {
  for (const Cube& job : {Cube{"grid=1x4"}, Cube{"grid=1x12", Kind::c2c, 12, 3}, Cube{"grid=1x4", Kind::r2c},
                          Cube{"grid=1x4 in_place=true"}, Cube{"grid=1x2 device=cuda", Kind::c2c, 2, 1},
                          Cube{"grid=1x4 device=cuda backend=p2p", Kind::r2c}}) {
    for (const Operation operation : {Operation::forward(), Operation::backward(), Operation::convolve(),
                                      Operation::transpose(Space::x_pencil, Space::z_pencil)}) {
      SCOPED_TRACE(fmt::format("{}, operation {}", job.options, static_cast<int>(operation.type)));
      const Report report = job.report(operation);
      EXPECT_GE(hidden_in(report).sender_stages, 2);
      EXPECT_GE(hidden_in(report).receiver_stages, 1);

      Cube whole = job;
      whole.options += " chunks=1";
      EXPECT_EQ(network_bytes(report), network_bytes(whole.report(operation)));
    }
  }
}

TEST(Overlap, AGpuSlicesXAlongWithY) {
  const Cube job{"grid=1x2 device=cuda fusion=none engine=native", Kind::r2c, 2, 1};
  EXPECT_EQ(std::ranges::count(job.report().steps, "r2c x", &StepReport::name), 5);
  EXPECT_EQ(std::ranges::count(job.report(Operation::backward()).steps, "c2r x", &StepReport::name), 4);
}

TEST(Overlap, TheModelCountsIt) {
  const auto seconds = [](const char* options) {
    return explain({256, 256, 256}, Kind::c2c, Precision::float64, parse_options(options),
                   {.ranks = 4, .ranks_per_node = 2, .network_bandwidth = 0.5e9})
        .predicted_seconds;
  };
  const double link = 256.0 * 256 * 256 * 16 / 4 / 0.5e9;
  EXPECT_NEAR(seconds("grid=1x4") / link, 1.05, 0.05);
  EXPECT_GT(seconds("grid=1x4 chunks=1") / link, 1.2);
}

TEST(Overlap, SmallTransformsAndSingleNodesKeepOneMessage) {
  EXPECT_EQ((Cube{.n = 48}.report().chunks), 1);
  EXPECT_EQ((Cube{.options = "backend=p2p", .ranks_per_node = 4}.report().chunks), 1);
  const Report pencils = Cube{.options = "backend=p2p grid=2x2"}.report();
  EXPECT_GT(pencils.chunks, 1);
  EXPECT_EQ(std::ranges::count(pencils.steps, "send x>y", &StepReport::name), 1) << "A row is one node.";
}

TEST(Overlap, TheWorkspaceKeepsItsBounds) {
  const auto expect_bounded = [](const Cube& job, int fields) {
    for (const Operation operation : {Operation::forward(), Operation::backward()}) {
      const Report report = job.report(operation);
      EXPECT_LE(report.workspace_bytes, fields * report.field_bytes) << job.options;
      EXPECT_GT(report.chunks, 1) << job.options;
    }
  };
  expect_bounded({"grid=1x4"}, 1);
  expect_bounded({"device=cuda backend=p2p gpu_aware_mpi=on grid=1x8", Kind::r2c, 8, 2, 512}, 2);
  expect_bounded({"grid=1x12", Kind::c2c, 12, 3}, 1);
  for (const char* device : {"cpu", "cuda", "cuda engine=cufft"}) {
    for (const char* choices : {"direct grid=1x8", "direct grid=2x4", "p2p grid=1x8", "p2p grid=2x4", "p2p grid=4x2"}) {
      for (const Kind kind : {Kind::c2c, Kind::r2c}) {
        expect_bounded({fmt::format("device={} backend={}", device, choices), kind, 8, 2, 512}, 2);
      }
    }
  }
}

TEST(Overlap, ChunksLeaveTheSlabTheDefault) {
  EXPECT_EQ(Cube{}.report().grid.p, 1);
  EXPECT_EQ((Cube{.ranks = 12, .ranks_per_node = 3}.report().grid.p), 1);
}

TEST(Overlap, AHaloSendsItsMessagesBeforeItWaitsForItsNode) {
  const Report report = Cube{"ghost=1,1,1"}.report(Operation::halo(Space::physical, HaloMode::fill));
  const auto place = [&](const char* name) { return std::ranges::find(report.steps, name, &StepReport::name); };
  ASSERT_TRUE(place("wait for peers") != report.steps.end());
  EXPECT_TRUE(place("send halo") < place("wait for peers"));
}

}  // namespace
}  // namespace dtfft::test
