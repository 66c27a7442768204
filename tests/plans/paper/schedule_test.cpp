// Schedules as data, without MPI or a GPU.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <set>

#include "backends/device/gpu_lowering.hpp"
#include "backends/fft/cufft/call.hpp"
#include "plans/paper/simulated_check.hpp"
#include "plans/paper/simulated_formula.hpp"
#include "support/case.hpp"
#include "support/names.hpp"

namespace dtfft::test {
namespace {

using detail::Schedule;

TEST(Schedule, RandomGpuSchedulesComputeTheDirectTransform) {
  const Index first = from_environment("DTFFT_TEST_SEED", 1);
  for (Index seed = first; seed < first + from_environment("DTFFT_TEST_PLANS", 300) && !HasFailure(); ++seed) {
    Random random(seed);
    const PaperPlan plan = random_gpu_plan(random, seed % 2 == 0 ? Engine::cufft : Engine::automatic);
    SCOPED_TRACE(fmt::format("seed {}: {}", seed, plan.text()));
    for (const Operation operation : {Operation::forward(), Operation::backward(), Operation::convolve(),
                                      Operation::transpose(Space::x_pencil, Space::y_pencil)}) {
      expect_right(plan, operation, random);
    }
  }
}

TEST(Schedule, RandomFormulasAreRightOnGpus) {
  const Index first = from_environment("DTFFT_TEST_SEED", 1);
  for (Index seed = first; seed < first + from_environment("DTFFT_TEST_PLANS", 90) && !HasFailure(); ++seed) {
    expect_right(random_gpu_formula(seed, std::array{Engine::native, Engine::cufft, Engine::automatic}[seed % 3]));
  }
}

TEST(Schedule, APointwiseStepWithManyViewsGetsCopiesAndKeepsItsScale) {
  const detail::Box box{{}, {4, 70, 1, 1}};
  detail::Operand rows{box, {Precision::float64, false}, {}};
  for (int y = 0; y < box.count[1]; ++y) {
    rows.views.push_back(dense_view(box.with(1, y, 1), detail::natural_order, y));
  }
  const auto any = std::make_shared<const detail::Program>(detail::Program{.instructions = {{.op = detail::Op::field}},
                                                                           .arrays = {},
                                                                           .numbers = {},
                                                                           .inputs = 1,
                                                                           .outputs = {{0}},
                                                                           .stores = {},
                                                                           .reductions = {}});
  Schedule schedule;
  const std::vector<detail::Stage> stages =
      lower_pointwise({"formula", rows, rows, {detail::Pointwise{any, box}}, 0.5}, schedule);
  ASSERT_EQ(stages.size(), 3);
  EXPECT_EQ(stages[0].scale, 1);
  EXPECT_EQ(stages[1].scale, 0.5);
  EXPECT_EQ(stages[2].scale, 1);
}

TEST(Schedule, CufftSpoilsNoGhostCellAndNoZeroSlot) {
  Random random(1);
  for (const Fusion fusion : {Fusion::none, Fusion::strides, Fusion::callbacks}) {
    const PaperPlan ghosted(
        {{6, 4, 5}, Kind::r2c, Precision::float64, parse_options("device=cuda engine=cufft ghost=2:0,0,2:1")},
        {.backend = Backend::p2p, .fusion = fusion}, {0});
    expect_right(ghosted, Operation::backward(), random);
    const PaperPlan paired({{6, 9, 4},
                            Kind::r2r,
                            Precision::float64,
                            parse_options("device=cuda engine=cufft transforms=r2hc,dst2,dct2 modes=6x9x3")},
                           {.grid = {1, 2}, .backend = Backend::p2p, .fusion = fusion}, {0, 0});
    expect_right(paired, Operation::forward(), random);
  }
}

TEST(Schedule, IndependentRealLinesNeverShareAnFft) {
  Random random(1);
  const auto pair_axes = [&](const Dims& dims, const std::string& options) {
    const PaperPlan plan({dims, Kind::r2r, Precision::float64, parse_options("device=cuda engine=cufft " + options)},
                         {.backend = Backend::p2p, .fusion = Fusion::callbacks}, {0});
    expect_right(plan, Operation::forward(), random);
    std::set<int> axes;
    const Schedule schedule = plan.schedules(Operation::forward())[0];
    for (const detail::Stage& stage : schedule.stages) {
      if (const auto* const map = stage.steps.find<detail::RealToRealMap>()) {
        axes.insert(map->pair_axis);
      }
    }
    return axes;
  };
  EXPECT_EQ(pair_axes({4, 3, 5}, "transforms=none,none,dct2"), std::set{-1});
  EXPECT_EQ(pair_axes({5, 1}, "batch=4"), (std::set{-1, 0}));
  EXPECT_EQ(pair_axes({4, 3, 5}, "transforms=none,dst2,dct2"), (std::set{1, 2}));
}

/// Whether the backward transform of a real field has cuFFT write its real lines through a callback.
bool stores_reals_by_callback(const PaperPlan& plan) {
  return std::ranges::any_of(plan.schedules(Operation::backward())[0].stages, [](const detail::Stage& stage) {
    return stage.engine == Engine::cufft && stores_by_callback(stage) && !stage.output.element.complex;
  });
}

TEST(Schedule, NoCallbackWritesLongRealLinesWithALargePrime) {
  const auto plan = [](Index length, Fusion fusion, const std::string& options) {
    return PaperPlan({{length, 2}, Kind::r2c, Precision::float64, parse_options("device=cuda engine=cufft " + options)},
                     {.grid = {2, 1}, .backend = Backend::p2p, .fusion = fusion}, {0, 0});
  };
  for (const auto& [fusion, options] : {std::pair{Fusion::strides, "normalize=backward"},
                                        std::pair{Fusion::callbacks, "normalize=backward ghost=2,0"}}) {
    SCOPED_TRACE(options);
    EXPECT_TRUE(stores_reals_by_callback(plan(Index{32} * 127, fusion, options)));
    EXPECT_TRUE(stores_reals_by_callback(plan(Index{38} * 113, fusion, options)));
    EXPECT_FALSE(stores_reals_by_callback(plan(Index{34} * 127, fusion, options)));
    EXPECT_FALSE(stores_reals_by_callback(plan(Index{16} * 257, fusion, options)));
  }
}

Index sent_bytes(const Schedule& schedule, Index limit) {
  Index bytes = 0;
  for (const detail::Exchange& exchange : schedule.exchanges) {
    for (const detail::Message& message : exchange.sends) {
      EXPECT_LE(message.bytes, limit);
      bytes += message.bytes;
    }
  }
  return bytes;
}

TEST(Schedule, CountsAreExactBeyond32Bits) {
  const std::vector<std::pair<Dims, int>> cases{
      {{2048, 1024, 1024}, 1}, {{2048, 1024, 1024}, 2}, {{1300, 1300, 1300}, 2}, {{840, 840, 840}, 4}};
  for (const auto& [dims, ranks] : cases) {
    const Index local_bytes = dims[0] * dims[1] * dims[2] * 16 / ranks;
    const PaperPlan plan({dims, Kind::c2c, Precision::float64, {}}, {{1, ranks}, Backend::p2p},
                         std::vector<int>(ranks));
    for (const Schedule& schedule : plan.schedules(Operation::forward())) {
      EXPECT_EQ(schedule.field_bytes, local_bytes);
      EXPECT_EQ(sent_bytes(schedule, INT32_MAX), local_bytes / ranks * (ranks - 1));
    }
  }
}

TEST(Schedule, DroppedModesAreNotSent) {
  const auto sent = [](const char* options) {
    const PaperPlan plan({{24, 24, 24}, Kind::c2c, Precision::float64, parse_options(options)}, {{1, 2}, Backend::p2p},
                         {0, 0});
    return sent_bytes(plan.schedules(Operation::forward())[0], INT32_MAX);
  };
  EXPECT_EQ(sent("modes=16x16x16") * 9, sent("") * 4);
}

TEST(Schedule, AGpuSlabWithCallbacksIsTwoCallsAndOneField) {
  const PaperPlan plan({{512, 512, 512}, Kind::c2c, Precision::float64, parse_options("device=cuda engine=cufft")},
                       {{1, 4}, Backend::direct, 1, Fusion::callbacks}, {0, 0, 0, 0});
  for (const Operation operation : {Operation::forward(), Operation::backward()}) {
    const Schedule schedule = plan.schedules(operation)[1];
    EXPECT_EQ(schedule.stages.size(), 2);
    EXPECT_EQ(schedule.workspace_bytes, schedule.field_bytes);
  }
}

TEST(Schedule, TheNativeGpuEngineTakesOneStageForEachAxis) {
  for (const char* features : {"", "ghost=1,1,1", "modes=8x8x8", "transforms=dft,dst1,dct4 normalize=ortho batch=3"}) {
    for (const Grid grid : {Grid{1, 1}, Grid{1, 4}, Grid{2, 2}}) {
      const PaperPlan plan(
          {{24, 15, 20}, Kind::r2c, Precision::float64, parse_options(fmt::format("device=cuda {}", features))},
          {grid, Backend::direct}, std::vector<int>(static_cast<std::size_t>(grid.p) * grid.q));
      EXPECT_EQ(plan.schedules(Operation::forward())[0].stages.size(), 3) << plan.text();
      EXPECT_EQ(plan.schedules(Operation::backward())[0].stages.size(), 3) << plan.text();
      EXPECT_EQ(plan.schedules(Operation::convolve())[0].stages.size(), 5) << plan.text();
    }
  }
}

TEST(Schedule, EveryGpuRouteKeepsWithinTwoFields) {
  for (const Kind kind : {Kind::c2c, Kind::r2c, Kind::r2r}) {
    for (const Fusion fusion : {Fusion::automatic, Fusion::none, Fusion::strides, Fusion::callbacks}) {
      const Options options{.device = Device::cuda,
                            .engine = fusion == Fusion::automatic ? Engine::native : Engine::cufft};
      for (const Backend backend : {Backend::direct, Backend::p2p, Backend::nccl}) {
        for (const Grid grid : {Grid{1, 1}, Grid{1, 8}, Grid{2, 4}, Grid{8, 1}}) {
          const PaperPlan plan({{128, 128, 128}, kind, Precision::float64, options}, {grid, backend, 1, fusion},
                               std::vector<int>(grid.p * grid.q));
          for (const Operation operation : {Operation::forward(), Operation::backward()}) {
            const Schedule schedule = plan.schedules(operation)[0];
            EXPECT_LE(schedule.workspace_bytes, 2 * schedule.field_bytes)
                << plan.text() << detail::name_of(operation.type);
          }
        }
      }
    }
  }
}

TEST(Schedule, AmongManyRanksEachExpectsWhatItsPeerSends) {
  constexpr int ranks = 32768;
  const detail::Choices choices{{128, 256}, Backend::p2p};
  const auto schedule_of = [&](int rank) {
    const detail::Problem problem({5000, 4999, 3001}, Kind::r2c, Precision::float32, {}, ranks, rank);
    return make_schedule(problem, detail::Spaces(problem, choices.grid, rank), choices,
                         {{rank, std::vector<int>(ranks)}}, Operation::forward());
  };
  constexpr int sender = 20001;
  const Schedule mine = schedule_of(sender);
  ASSERT_EQ(mine.exchanges.size(), 2);
  for (int index = 0; index < 2; ++index) {
    const std::vector<detail::Message>& sends = mine.exchanges[index].sends;
    ASSERT_EQ(sends.size(), index == 0 ? 127 : 255);
    for (const detail::Message& sent : {sends.front(), sends[sends.size() / 2], sends.back()}) {
      const std::vector<detail::Message> receives = schedule_of(sent.peer).exchanges[index].receives;
      const auto matches = [&](const detail::Message& m) { return m.peer == sender && m.bytes == sent.bytes; };
      EXPECT_EQ(std::count_if(receives.begin(), receives.end(), matches), 1);
    }
  }
}

TEST(Schedule, ALargeMachineKeepsAnExchangeInsideItsNodes) {
  const Report report = explain({12288, 12288, 12288}, Kind::c2c, Precision::float64, {},
                                {.ranks = 24576, .ranks_per_node = 6, .gpu = "v100"});
  EXPECT_EQ(report.grid.p * report.grid.q, 24576);
  EXPECT_EQ(report.field_bytes, Index{12288} * 12288 * 12288 * 16 / 24576);
  const auto crosses = [](const StepReport& step) { return step.network_bytes > 0; };
  EXPECT_EQ(std::count_if(report.steps.begin(), report.steps.end(), crosses), 1);
}

}  // namespace
}  // namespace dtfft::test
