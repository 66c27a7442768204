// What Schedules make of the memory order of a caller's Layouts, and of fields that interleave.
#include <gtest/gtest.h>

#include "backends/device/host_copies.hpp"
#include "backends/fft/engine.hpp"
#include "geometry/interleaved_stage.hpp"
#include "plans/paper/paper_plan.hpp"
#include "support/bricks.hpp"
#include "support/case.hpp"

namespace dtfft::test {
namespace {

using Orders = std::array<std::string, 2>;

PaperPlan plan_in_orders(const std::function<Orders(int rank)>& orders_of, Grid grid, const std::string& options = "",
                         bool follows_layouts = true) {
  Problem problem{{64, 48, 40}, Kind::r2c, Precision::float64, parse_options(options)};
  problem.options.grid = grid;
  const auto add_layouts = [&](Problem& own, int rank) {
    add_ordered_layouts(own, orders_of(rank), rank, grid.p * grid.q);
    for (auto& [space, layout] : own.options.layouts) {
      for (Index* const distance : {&layout.stride[0], &layout.stride[1], &layout.stride[2], &layout.size}) {
        *distance *= own.options.batch;
      }
    }
  };
  return {problem,
          {.grid = grid, .backend = Backend::direct, .follows_layouts = follows_layouts},
          std::vector<int>(std::size_t{1} * grid.p * grid.q),
          add_layouts};
}

/// The Stages of one transform whose two sides have different fastest axes, and neither the transformed one.
int stages_that_turn_rows(const PaperPlan& plan) {
  int count = 0;
  for (const Operation operation : {Operation::forward(), Operation::backward()}) {
    const std::vector<detail::Schedule> schedules = plan.schedules(operation);
    for (const detail::Stage& stage : schedules[0].stages) {
      const int from = detail::main_order(stage.input)[0];
      const int to = detail::main_order(stage.output)[0];
      count += stage.ffts().size() == 1 && from != to && !stage.steps.needs_whole(from) && !stage.steps.needs_whole(to)
                   ? 1
                   : 0;
    }
  }
  return count;
}

TEST(CallersOrders, NoStageOnACpuTurnsRows) {
  const std::vector<std::string> all{"xyz", "xzy", "yxz", "yzx", "zxy", "zyx"};
  int without_following = 0;
  for (const Grid grid : {Grid{1, 4}, Grid{2, 2}}) {
    for (const std::string& physical : all) {
      for (const std::string& spectral : all) {
        const auto orders = [&](int /*rank*/) { return Orders{physical, spectral}; };
        EXPECT_EQ(stages_that_turn_rows(plan_in_orders(orders, grid)), 0)
            << physical << " " << spectral << " " << grid.p;
        without_following += stages_that_turn_rows(plan_in_orders(orders, grid, "", false));
      }
    }
  }
  EXPECT_GT(without_following, 0);
}

TEST(CallersOrders, RanksThatDifferInThemAgreeOnTheBlocks) {
  const auto orders = [](int rank) { return Orders{"xyz", rank % 2 == 0 ? "xzy" : "zyx"}; };
  for (const detail::Schedule& schedule : plan_in_orders(orders, {1, 4}).schedules(Operation::forward())) {
    EXPECT_EQ(detail::main_order(schedule.stages.front().output), detail::natural_order);
  }
}

TEST(CallersOrders, InterleavedFieldsAreReadAndWrittenOnceAsOneView) {
  for (const char* options : {"device=cpu", "device=cuda", "device=cpu in_place=true", "device=cuda in_place=true"}) {
    const auto orders = [](int /*rank*/) { return Orders{"xyz++", "xzy"}; };
    PaperPlan plan = plan_in_orders(orders, {1, 2}, std::string(options) + " batch=9");
    const std::size_t stages_of_a_batch = plan.schedules(Operation::forward())[0].stages.size();
    plan.fields = 9;
    const detail::Schedule schedule = plan.schedules(Operation::forward())[0];
    EXPECT_EQ(schedule.stages.size(), stages_of_a_batch) << options;

    const detail::InterleavedStage first = detail::InterleavedStage::of(schedule.stages.front(), schedule).value();
    const detail::InterleavedStage last = detail::InterleavedStage::of(schedule.stages.back(), schedule).value();
    EXPECT_EQ(first.batch.input.views.size(), 1U);
    EXPECT_EQ(last.batch.output.views.size(), 1U);
    EXPECT_EQ(detail::main_order(last.batch.input)[0], detail::batch_axis) << options;

    std::array<double, 9> components{};
    std::vector<std::byte*> areas(schedule.areas.size());
    std::ranges::transform(components, areas.begin(), [](double& one) { return reinterpret_cast<std::byte*>(&one); });
    EXPECT_TRUE(first.fits(areas));
    std::swap(areas[7], areas[8]);
    EXPECT_FALSE(first.fits(areas));
  }
}

}  // namespace
}  // namespace dtfft::test
