// Pins, the environment and measurement decide as promised.
#include <dtfft/system.hpp>
#include <fstream>

#include "support/on_device.hpp"
#include "support/plane_wave.hpp"

namespace dtfft::test {
namespace {

DTFFT_SUITE_ON_BOTH_DEVICES(Tuning);

std::string contents(const std::string& path) {
  std::string text;
  std::getline(std::ifstream(path), text, '\0');
  return text;
}

TEST_P(Tuning, TheEnvironmentFillsWhatIsUnset) {
  const ScopedVariable backend("DTFFT_BACKEND", " AllToAll ");
  const ScopedVariable threads("DTFFT_THREADS", "2");
  const AnyPlan made = plan({.dims = {8, 8, 8}});
  EXPECT_TRUE(made.options().backend == Backend::alltoall && made.options().threads == 2);
  EXPECT_TRUE(size_of() == 1 || made.report().backend == "alltoall");
  EXPECT_TRUE(plan({.dims = {8, 8, 8}, .options = "backend=p2p"}).options().backend == Backend::p2p);
  const ScopedVariable effort("DTFFT_EFFORT", rank_in() == size_of() - 1 ? "heroic" : "estimate");
  expect_refused({.dims = {8, 8, 8}}, {"DTFFT_EFFORT", "heroic", "patient"}, ErrorCode::invalid_argument);
}

TEST_P(Tuning, AnErrorNamesTheVariableThatCausedIt) {
  const ScopedVariable threads("DTFFT_THREADS", "2");
  {
    const ScopedVariable grid("DTFFT_GRID", "5x5");
    expect_refused({.dims = {8, 8}}, {"grid 5x5", "The environment sets DTFFT_GRID=5x5."});
    const auto own = error_of([&] { plan({.dims = {8, 8}, .options = "grid=5x5"}); });
    EXPECT_TRUE(own && !contains(own->what(), "DTFFT_"));
  }
  const ScopedVariable backend("DTFFT_BACKEND", "direct");
  expect_refused({.dims = {8, 8}, .options = "workspace=caller"}, {"DTFFT_BACKEND=direct"});
}

TEST_P(Tuning, TheLogNamesVariablesThatSetNothing) {
  const ScopedVariable typo("DTFFT_GIRD", "2x2");
  const ScopedVariable programs_own("DTFFT_NORMALIZE", "backward");
  const ScopedVariable right("DTFFT_LOG", "plan");
  testing::internal::CaptureStderr();
  plan({.dims = {8, 8}});
  const std::string log = testing::internal::GetCapturedStderr();
  EXPECT_EQ(contains(log, "DTFFT_GIRD is ignored, since it is none of DTFFT_GRID,"), rank_in() == 0) << log;
  EXPECT_EQ(contains(log, "DTFFT_NORMALIZE is ignored, since only the program"), rank_in() == 0) << log;
  EXPECT_FALSE(contains(log, "DTFFT_LOG is ignored")) << log;
}

TEST_P(Tuning, OnlyRankZeroLogsAndOnlyWhenAsked) {
  for (const bool asked : {false, true}) {
    testing::internal::CaptureStderr();
    const auto error = error_of([&] { plan({.dims = {8, 8, 8}, .options = asked ? "log=plan" : ""}); });
    const std::string log = testing::internal::GetCapturedStderr();
    EXPECT_FALSE(error);
    EXPECT_EQ(contains(log, "8x8x8"), asked && rank_in() == 0) << log;
    EXPECT_EQ(log.empty(), !asked || rank_in() != 0) << log;
  }
}

/// Makes every back end but `survivor` give wrong answers on the last rank, and counts the candidates so spoiled.
void spoil_all_but(const std::string& survivor, int& spoiled) {
  detail::test_hooks().spoils = [survivor, &spoiled](std::string_view choice) {
    const bool exchange = contains(choice, "alltoall") || contains(choice, "p2p") || contains(choice, "direct") ||
                          contains(choice, "nccl");
    const bool spoil = exchange && !contains(choice, survivor);
    spoiled += spoil ? 1 : 0;
    return spoil && rank_in() == size_of() - 1;
  };
}

TEST_P(Tuning, MeasurementKeepsAPinnedGridAndReturnsItsMemory) {
  if (size_of() > 4) {
    GTEST_SKIP() << "Measuring is slow on many ranks.";
  }
  const Case test{.dims = {12, 10, 8}, .kind = Kind::r2c, .options = "effort=measure" + pencil()};
  AnyPlan made = plan(test);
  const Report report = made.report();
  EXPECT_TRUE(report.grid == parse_options(pencil()).grid);
  check(test, made);

  Problem same = problem(test);
  same.options.set("effort", "estimate").set("chunks", std::to_string(report.chunks));
  same.options.set("backend", size_of() > 1 ? report.backend : "auto").set("fusion", on_gpu() ? report.fusion : "auto");
  EXPECT_EQ(made.workspace_bytes(), make_plan(same).workspace_bytes());
}

TEST_P(Tuning, PlansThatDropModesAreMeasured) {
  if (size_of() != 2) {
    GTEST_SKIP() << "Runs on 2 ranks.";
  }
  const std::string measured = " effort=measure backend=p2p grid=slab";
  check_each({{.dims = {12, 12, 12}, .kind = Kind::r2c, .options = "modes=8x8x8" + measured},
              {.dims = {12, 9, 8}, .options = "modes=1x4x8 support=5x9x3 transforms=dft,dst2,dft" + measured},
              {.dims = {9, 8, 7}, .kind = Kind::r2r, .options = "modes=5x6x3 transforms=r2hc,r2hc,dct1" + measured}},
             1);
}

TEST_P(Tuning, RowsAreReadAsPeopleEditThem) {
  if (size_of() != 2 || on_gpu()) {
    GTEST_SKIP() << "Runs on 2 CPU ranks.";
  }
  const SharedFolder folder;
  const std::string file = folder.path("tuned.json");
  plan({.dims = {8, 8, 8}, .options = "effort=measure chunks=1 tuning_file=" + file});
  const std::string stored = rank_in() == 0 ? contents(file) : "";
  const auto choice_and_log = [&](const std::string& value, const std::string& old, const std::string& with) {
    if (rank_in() == 0) {
      std::string text = stored;
      const std::string ranking = R"("ranking": [)";
      text.insert(text.find(ranking) + ranking.size(), R"({"value": ")" + value + R"("}, {"value": "2x1 p2p"},)");
      std::ofstream(file) << text.replace(text.find(old), old.size(), with);
    }
    testing::internal::CaptureStderr();
    const Report report = plan({.dims = {8, 8, 8}, .options = "chunks=1 log=plan tuning_file=" + file}).report();
    return std::pair(report.backend, testing::internal::GetCapturedStderr());
  };
  for (const char* value : {"2X1 Alltoall", " 2 × 1\\talltoall "}) {
    const auto [backend, log] = choice_and_log(value, R"("c2c")", R"("C2C ")");
    EXPECT_EQ(backend, "alltoall") << log;
    EXPECT_FALSE(contains(log, "warning")) << log;
  }
  for (const std::string value : {"2x1 altoall", "2x2 alltoall", "alltoall"}) {
    const auto [backend, log] = choice_and_log(value, "", "");
    EXPECT_EQ(backend, "p2p") << log;
    EXPECT_EQ(contains(log, "warning: passing over '" + value), rank_in() == 0) << log;
  }
  for (const auto& [right, typo] : {std::pair{"exchange", "exchnge"}, {"c2c", "cc2"}, {"in_place", "inplace"}}) {
    const auto [backend, log] = choice_and_log("2x1 alltoall", right, typo);
    EXPECT_EQ(backend, "direct") << log;
    EXPECT_EQ(contains(log, "warning: passing over a row") && contains(log, typo), rank_in() == 0) << log;
  }
  const auto [backend, log] = choice_and_log("2x1 alltoall", version(), "1.0.0");
  EXPECT_EQ(backend, "direct") << log;
  EXPECT_EQ(contains(log, "its source is '1.0.0'"), rank_in() == 0) << log;
}

TEST_P(Tuning, AWrongCandidateIsDroppedAndTheWinnerStored) {
  if (size_of() != 2) {
    GTEST_SKIP() << "Runs on 2 ranks.";
  }
  const SharedFolder folder;
  const std::string options = "kernel=tiled:32x8+1 chunks=1 tuning_file=" + folder.path("tuned.json");
  int spoiled = 0;
  spoil_all_but("alltoall", spoiled);
  const Case test{.dims = {8, 8, 8}, .options = options + " effort=patient" + (on_gpu() ? " fusion=none" : "")};
  AnyPlan made = plan(test);
  EXPECT_EQ(made.report().backend, "alltoall");
  EXPECT_GT(spoiled, 0);
  check(test, made);

  spoiled = 0;
  EXPECT_EQ(plan(test).report().backend, "alltoall");
  EXPECT_EQ(spoiled, 0) << "A stored row spares the timing.";
  EXPECT_EQ(plan({.dims = {10, 8, 8}, .options = test.options + " effort=estimate"}).report().backend, "alltoall");
  EXPECT_EQ(plan({.dims = {8, 8, 8}, .options = options + " backend=p2p"}).report().backend, "p2p");
}

TEST_P(Tuning, ProgressOnOneRankStopsAll) {
  if (size_of() != 2) {
    GTEST_SKIP() << "Runs on 2 ranks.";
  }
  const SharedFolder folder;
  const std::string file = folder.path("tuned.json");
  Problem wanted = problem({.dims = {8, 8, 8}, .options = "effort=measure tuning_file=" + file});
  // A GPU's kernels are measured last, by each rank for itself.
  for (const std::string stopped_task : {"grid and back end", on_gpu() ? "kernel" : "grid"}) {
    wanted.options.progress = [&](std::string_view task, int done, int /*total*/) {
      if (rank_in() == 1 && task.starts_with(stopped_task) && done > 0) {
        throw Error(ErrorCode::interrupted, "enough");
      }
    };
    const auto error = error_of([&] { make_plan(wanted); });
    EXPECT_TRUE(error && error->code() == ErrorCode::interrupted) << stopped_task;
    EXPECT_EQ(contents(file), "");
  }
}

TEST_P(Tuning, AStoredChoiceServesOnlyItsPlacement) {
  const Case test{.dims = {8, 8, 8}, .options = "chunks=1 grid=1x4"};
  if (on_gpu() || size_of() != 4 || largest_of(4 - plan(test).report().machine.ranks_per_node) > 0) {
    GTEST_SKIP() << "Runs on 4 CPU ranks of one host.";
  }
  const SharedFolder folder;
  const auto backend_on = [&](const std::vector<int>& nodes, const std::string& effort) {
    detail::test_hooks().node_of = [nodes](int rank) { return nodes[rank]; };
    const std::string options = fmt::format("{} effort={} tuning_file={}", test.options, effort, folder.path("t.json"));
    return plan({.dims = test.dims, .options = options}).report().backend;
  };
  int spoiled = 0;
  spoil_all_but("alltoall", spoiled);
  EXPECT_EQ(backend_on({0, 0, 1, 1}, "patient"), "alltoall");
  EXPECT_EQ(backend_on({0, 0, 1, 1}, "estimate"), "alltoall");
  EXPECT_EQ(backend_on({0, 0, 0, 1}, "estimate"), "direct");
  EXPECT_EQ(backend_on({0, 1, 0, 1}, "estimate"), "direct");
}

TEST_P(Tuning, ABadTuningFileWarnsAndStaysAsItIs) {
  if (size_of() != 2) {
    GTEST_SKIP() << "Runs on 2 ranks.";
  }
  const SharedFolder folder;
  const std::string damaged = R"({"version": 1, "rows": [)";
  if (rank_in() == 0) {
    std::ofstream(folder.path("damaged.json")) << damaged;
  }
  const std::string options = "effort=measure backend=p2p kernel=tiled:32x8+1 fusion=strides tuning_file=";
  for (const char* name : {"damaged.json", "missing/folder.json"}) {
    testing::internal::CaptureStderr();
    const std::string faults = faults_of(here({.dims = {6, 5}, .options = options + folder.path(name)}));
    const std::string log = testing::internal::GetCapturedStderr();
    EXPECT_EQ(faults, "");
    EXPECT_EQ(contains(log, name), rank_in() == 0) << log;
    EXPECT_EQ(log.find("warning"), log.rfind("warning")) << log;
  }
  EXPECT_EQ(contents(folder.path("damaged.json")), damaged);
}

}  // namespace
}  // namespace dtfft::test
