#include "tuning/selector.hpp"

#include <gtest/gtest.h>

#include <cmath>

#include "tuning/fake_decision.hpp"
#include "tuning/table.hpp"

namespace dtfft::detail {
namespace {

const SelectorSettings measuring{.effort = Effort::measure};
const SelectorSettings patient{.effort = Effort::patient};

FakeChoice seven_candidates() {
  return FakeChoice({{"a", 7e-3}, {"b", 6e-3}, {"c", 3e-3}, {"d", 4e-3}, {"e", 5e-3}, {"f", 2e-3}, {"g", 1e-3}});
}

std::string selection_error(FakeChoice& choice, const SelectorSettings& settings) {
  try {
    return "no error, but " + choice.select(settings);
  } catch (const Error& error) {
    return error.what();
  }
}

TEST(Selector, EstimateTakesTheModelsFirstThatCanRun) {
  FakeChoice choice = seven_candidates();
  EXPECT_EQ(stderr_of([&] { EXPECT_EQ(choice.select({}), "a"); }), "");
  choice.refused = {"a"};
  EXPECT_EQ(stderr_of([&] { choice.select({.log = Log::plan}); }), "dtfft: kernel: b (model)\n");
  EXPECT_EQ(choice.prepared, "");
}

TEST(Selector, AFullPinSkipsTimingAndNeverFallsBack) {
  FakeChoice choice({{"a", 1}});
  choice.decision.pin = "a";
  EXPECT_EQ(stderr_of([&] { choice.select({.effort = Effort::patient, .log = Log::plan}); }),
            "dtfft: kernel: a (pin)\n");
  EXPECT_EQ(choice.prepared, "");
  choice.refused = {"a"};
  EXPECT_EQ(selection_error(choice, {}), "the pin 'a' cannot run as the kernel: it needs sm_100.");
}

TEST(Selector, MeasureTimesTheBestFewAndPatientAll) {
  FakeChoice few = seven_candidates();
  EXPECT_EQ(few.select(measuring), "c");
  EXPECT_EQ(few.prepared, "abcde");
  FakeChoice all = seven_candidates();
  EXPECT_EQ(all.select(patient), "g");
  EXPECT_EQ(all.alive, 0);
}

TEST(Selector, WarmsAllThenRotatesTheRounds) {
  FakeChoice choice({{"a", 1e-3}, {"b", 2e-3}, {"c", 3e-3}});
  choice.select(measuring);
  EXPECT_EQ(choice.timed.substr(0, 15), std::string("abc") + "abc" + "bca" + "cab" + "abc");
}

TEST(Selector, TheSimplerWinsWithinThreePercent) {
  FakeChoice choice({{"a", 1.000e-3}, {"b", 1.029e-3}, {"c", 1.031e-3}});
  choice.decision.candidates[0].complexity = 2;
  choice.decision.candidates[1].complexity = 1;
  EXPECT_EQ(choice.select(measuring), "b");
}

TEST(Selector, DropsAndLogsAWrongCandidateAndTriesAnotherInItsPlace) {
  FakeChoice choice = seven_candidates();
  choice.wrong = {"c"};
  const std::string log = stderr_of([&] {
    EXPECT_EQ(choice.select({.effort = Effort::measure,
                             .log = Log::plan,
                             .spoils = [](std::string_view value) { return value == "f"; }}),
              "g");
  });
  EXPECT_TRUE(has_text(log, "  c ") && has_text(log, "  f ") && has_text(log, "dropped: its result is wrong")) << log;
  EXPECT_EQ(choice.timed.find_first_of("cf"), std::string::npos);
}

TEST(Selector, NeverChoosesAWrongCandidate) {
  FakeChoice choice({{"a", 1e-3}, {"b", 2e-3}, {"c", NAN}});
  choice.wrong = {"a"};
  choice.crashing = {"b"};
  EXPECT_EQ(selection_error(choice, measuring),
            "no kernel can run: a: its result is wrong; b: the launch failed; c: it failed while it was timed.");
  EXPECT_EQ(choice.alive, 0);
}

TEST(Selector, FallsBackOnTheModelWhenNothingCanBePrepared) {
  FakeChoice choice({{"a", 2e-3}, {"b", 1e-3}, {"c", 1e-3}});
  choice.wrong = {"a"};
  choice.too_big = {"b", "c"};
  EXPECT_EQ(choice.select(measuring), "b");
}

TEST(Selector, KeepsNoMoreTrialsAliveThanAllowed) {
  for (const int limit : {1, 2, 3}) {
    FakeChoice choice = seven_candidates();
    choice.decision.most_alive = limit;
    EXPECT_EQ(choice.select(patient), "g");
    EXPECT_EQ(choice.most_alive, limit);
  }
}

TEST(Selector, StillComparesTwoWhenTheBudgetIsSpent) {
  FakeChoice choice = seven_candidates();
  choice.while_preparing = [&] { choice.now += 1000; };
  EXPECT_EQ(choice.select(patient), "b");
  EXPECT_EQ(choice.timed, std::string("ab") + "ab" + "ba");
}

TEST(Selector, MeasuresAnInnerDecisionOnceAndOutsideTheOuterBudget) {
  FakeChoice outer = seven_candidates();
  FakeChoice inner({{"x", 200}, {"y", 100}});
  inner.decision.key.choice = "inner";
  std::set<std::string> tasks;
  Selector selector({.effort = Effort::measure,
                     .progress = [&](std::string_view task, int, int) { tasks.emplace(task); },
                     .clock = [&] { return outer.now + inner.now; }});
  inner.decision.subject = "inner";
  outer.while_preparing = [&] { EXPECT_EQ(selector.select(inner.decision), "y"); };
  EXPECT_EQ(selector.select(outer.decision), "c");
  EXPECT_EQ(outer.prepared + inner.prepared, "abcdexy");
  EXPECT_EQ(tasks, std::set<std::string>{"kernel"});
}

TEST(Selector, ProgressRisesToItsTotal) {
  FakeChoice choice = seven_candidates();
  choice.crashing = {"b"};
  std::vector<double> shares;
  choice.select({.effort = Effort::measure, .progress = [&](std::string_view, int done, int total) {
                   shares.push_back(static_cast<double>(done) / total);
                 }});
  EXPECT_TRUE(std::ranges::is_sorted(shares));
  EXPECT_EQ(shares.front(), 0);
  EXPECT_EQ(std::ranges::count(shares, 1.0), 1);
}

TEST(Selector, TheTuneLogHasEveryCandidate) {
  FakeChoice choice = seven_candidates();
  choice.refused = {"b"};
  const std::string log = stderr_of([&] { choice.select({.effort = Effort::measure, .log = Log::tune}); });
  for (const char* part : {"kernel: f (measurement, 2 ms)", "score 1         7 ms",
                           "score 0.5       cannot run: it needs", "score 0.1429    not timed"}) {
    EXPECT_TRUE(has_text(log, part)) << part << " is not in\n" << log;
  }
}

TEST(SharedDecision, IsJudgedOnTheSlowestRank) {
  on_fake_ranks(3, [](const Collectives& ranks) {
    FakeChoice choice({{"a", ranks.rank == 2 ? 4e-3 : 1e-3}, {"b", 3e-3}});
    choice.decision.shared = true;
    EXPECT_EQ(choice.select({.effort = Effort::measure, .ranks = ranks}), "b");
  });
}

TEST(SharedDecision, SurvivesAnyFaultOnOneRank) {
  const std::vector<std::function<void(FakeChoice&, SelectorSettings&)>> faults{
      [](FakeChoice& choice, SelectorSettings&) { choice.wrong = {"g"}; },
      [](FakeChoice& choice, SelectorSettings&) { choice.too_big = {"g"}; },
      [](FakeChoice& choice, SelectorSettings&) { choice.crashing = {"g"}; },
      [](FakeChoice& choice, SelectorSettings&) { choice.while_preparing = [&] { choice.now += 21; }; },
      [](FakeChoice& choice, SelectorSettings& settings) {
        choice.seconds["g"] = NAN;
        settings.progress = [](std::string_view, int, int) { throw 1; };
      }};
  for (const auto& fault : faults) {
    on_fake_ranks(3, [&](const Collectives& ranks) {
      FakeChoice choice = seven_candidates();
      choice.decision.shared = true;
      choice.decision.most_alive = 4;
      SelectorSettings settings{.effort = Effort::patient, .ranks = ranks};
      if (ranks.rank == 1) {
        fault(choice, settings);
      }
      EXPECT_EQ(choice.select(settings), "f");
    });
  }
}

TEST(Selector, ProgressOnOneRankStopsAllWithinARound) {
  for (const bool shared : {true, false}) {
    on_fake_ranks(3, [&](const Collectives& ranks) {
      FakeChoice choice = seven_candidates();
      choice.decision.shared = shared;
      const auto progress = [&](std::string_view, int, int) {
        if (ranks.rank == 1 && choice.timed.size() == 9) {
          throw Error(ErrorCode::interrupted, "enough");
        }
      };
      Selector selector({.effort = Effort::patient, .progress = progress, .ranks = ranks});
      try {
        if (shared) {
          selector.select(choice.decision);
        } else {  // Rank 2 has nothing to decide.
          selector.decide_apart([&] { return ranks.rank == 2 ? "" : selector.select(choice.decision); });
        }
        ADD_FAILURE() << "It went on.";
      } catch (const Error& error) {
        EXPECT_EQ(error.code(), ErrorCode::interrupted);
      }
      EXPECT_LE(choice.timed.size(), 10U);
      EXPECT_EQ(choice.alive, 0);
      choice.decision.shared = false;
      choice.timed = "a new measurement";
      selector.decide_apart([&] { EXPECT_EQ(selector.select(choice.decision), "g"); });
    });
  }
}

TableRow table_row(const std::string& architecture, const Dims& sizes, const std::string& value) {
  return {{"kernel", architecture, {{"element", "8"}}, sizes, "v1"}, {{value, 1}}};
}

/// The first values of the rows that apply, with "!" after an exact one.
std::string found_rows(const TuningKey& key, const std::vector<TableRow>& user, const std::vector<TableRow>& builtin) {
  const TunedTable user_table{user, {}};
  const TunedTable built_in{builtin, {}};
  std::string values;
  for (const TableMatch& match : look_up(key, user_table, built_in)) {
    values += match.row->ranking[0].value + (match.exact ? "!" : "");
  }
  return values;
}

TEST(TunedTable, FindsTheNearestRowWithinAFactorOfTwo) {
  const std::vector rows{table_row("sm_90", {64, 64}, "a"), table_row("sm_90", {128, 100}, "b")};
  const auto at = [&](const Dims& sizes) { return found_rows(table_row("sm_90", sizes, "").key, rows, {}); };
  EXPECT_EQ(at({64, 64}), "a!");
  EXPECT_EQ(at({88, 80}), "a");
  EXPECT_EQ(at({92, 80}), "b");
  EXPECT_EQ(at({32, 32}), "a");
  EXPECT_EQ(at({31, 64}), "");
  EXPECT_EQ(at({256, 201}), "");
  EXPECT_EQ(at({64, 0}), "");
  EXPECT_EQ(at({64, 64, 1}), "");
}

TEST(TunedTable, IgnoresStaleRowsAndOtherKeys) {
  const TableRow row = table_row("sm_90", {64}, "a");
  EXPECT_EQ(found_rows({"kernel", "sm_90", {{"element", "8"}}, {64}, "v2"}, {row}, {row}), "");
  EXPECT_EQ(found_rows({"kernel", "sm_90", {{"element", "4"}}, {64}, "v1"}, {row}, {row}), "");
  EXPECT_EQ(found_rows({"fusion", "sm_90", {{"element", "8"}}, {64}, "v1"}, {row}, {row}), "");
}

TEST(TunedTable, BorrowsOnlyTheUsersRowsAndOnlyWithoutATable) {
  const std::vector user{table_row("sm_70", {64}, "v"), table_row("sm_80", {64}, "a"), table_row("cpu", {32}, "c")};
  const std::vector builtin{table_row("sm_90", {64}, "h"), table_row("sm_80", {64}, "b")};
  const auto on = [&](const char* gpu) { return found_rows(table_row(gpu, {64}, "").key, user, builtin); };
  EXPECT_EQ(on("sm_80"), "a!b!");
  EXPECT_EQ(on("sm_90"), "h!");
  EXPECT_EQ(on("sm_100"), "a");
  EXPECT_EQ(on("sm_75"), "v");
  EXPECT_EQ(on("cpu"), "c");
  EXPECT_EQ(found_rows(table_row("cpu", {64}, "").key, {user[0]}, builtin), "");
}

TEST(TunedTable, TheBuiltInOneHoldsLocalChoicesOfGpusAlone) {
  for (const TableRow& row : builtin_table().rows) {
    EXPECT_TRUE(row.key.architecture.starts_with("sm_") && row.key.choice != "exchange") << row.key.choice;
  }
  EXPECT_TRUE(builtin_table().wisdom.empty());
}

}  // namespace
}  // namespace dtfft::detail
