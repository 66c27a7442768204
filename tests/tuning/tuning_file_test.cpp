#include "tuning/tuning_file.hpp"

#include <gtest/gtest.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <filesystem>

#include "backends/fft/fftw/wisdom.hpp"
#include "support/atomic_file.hpp"
#include "tuning/fake_decision.hpp"

namespace dtfft::detail {
namespace {

std::string bytes_of(const std::string& path) { return read_whole_file(path, 1 << 30).value_or("no file"); }

std::string replaced(std::string text, std::string_view old, std::string_view with) {
  for (std::size_t at = 0; (at = text.find(old, at)) != std::string::npos; at += with.size()) {
    text.replace(at, old.size(), with);
  }
  return text;
}

class TuningFileTest : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_NE(mkdtemp(folder.data()), nullptr);
    path = folder + "/tuning é.json";
  }
  void TearDown() override { std::filesystem::remove_all(folder); }

  [[nodiscard]] SelectorSettings with(Effort effort) const { return {.effort = effort, .tuning_file = path}; }

  [[nodiscard]] auto file_count() const { return std::distance(std::filesystem::directory_iterator(folder), {}); }

  /// Plans and saves twice, and expects a right choice and a single warning that has `cause` in it.
  void expect_one_warning(const SelectorSettings& settings, const std::string& cause) {
    const std::string log = stderr_of([&] {
      Selector selector(settings);
      choice.decision.key.sizes = {9};
      EXPECT_EQ(selector.select(choice.decision), "b");
      selector.save();
      selector.save();
    });
    EXPECT_EQ(std::ranges::count(log, '\n'), 1) << log;
    EXPECT_TRUE(has_text(log, cause)) << cause << " is not in " << log;
  }

  std::string folder = testing::TempDir() + "dtfft-tuning-XXXXXX";
  std::string path;
  const std::string version1 = bytes_of(TUNING_FIXTURES "/version1.json");
  FakeChoice choice{{{"a", 3e-3}, {"b", 1e-3}, {"c", 2e-3}}};
};

TEST_F(TuningFileTest, AMeasurementServesLaterPlans) {
  EXPECT_EQ(choice.select(with(Effort::estimate)), "a");
  EXPECT_EQ(file_count(), 0);
  EXPECT_EQ(choice.select(with(Effort::measure)), "b");
  EXPECT_EQ(file_count(), 1);
  EXPECT_EQ(choice.select(with(Effort::patient)), "b");
  choice.refused = {"b"};
  EXPECT_EQ(choice.select(with(Effort::estimate)), "c");
  EXPECT_EQ(choice.prepared, "abc");
}

TEST_F(TuningFileTest, OnlyAnExactRowSparesTheTiming) {
  replace_file(path, version1);
  choice.decision.key.sizes = {64, 64, 100};
  choice.decision.key.architecture = "sm_100";
  EXPECT_EQ(stderr_of([&] { choice.select({.tuning_file = path, .log = Log::plan}); }),
            "dtfft: kernel: c (tuned table, nearest row 64x64x64, borrowed from sm_90)\n");
  choice.decision.key.architecture = "sm_90";
  EXPECT_EQ(choice.select(with(Effort::measure)), "b");
  EXPECT_EQ(parse_table(bytes_of(path)).rows.size(), 2U);
}

TEST_F(TuningFileTest, AStaleRowIsKeptButNotApplied) {
  replace_file(path, version1);
  choice.decision.key.source = "v2";
  EXPECT_EQ(choice.select(with(Effort::measure)), "b");
  const TunedTable table = parse_table(bytes_of(path));
  ASSERT_EQ(table.rows.size(), 2U);
  EXPECT_EQ(table.rows[0].key.source, "v1");
  EXPECT_EQ(table.rows[1].key.source, "v2");
}

TEST_F(TuningFileTest, WhatWonWithinAPinIsNoAnswerWithoutIt) {
  FakeChoice pinned({{"a", 3e-3}, {"c", 2e-3}});
  pinned.decision.pin = "a or c";
  EXPECT_EQ(pinned.select(with(Effort::measure)), "c");
  EXPECT_EQ(pinned.select(with(Effort::estimate)), "c");
  pinned.decision.candidates.pop_back();  // The model alone would never offer it.
  EXPECT_EQ(pinned.select(with(Effort::estimate)), "c");
  EXPECT_EQ(choice.select(with(Effort::measure)), "b");
}

TEST_F(TuningFileTest, Version1LoadsAsAnyEditorSavesIt) {
  const auto without_layout = [](const std::string& text) { return replaced(replaced(text, " ", ""), "\n", ""); };
  const std::string written = table_text(parse_table(version1));
  EXPECT_EQ(without_layout(written), without_layout(version1));
  EXPECT_EQ(parse_table(written).wisdom, parse_table(version1).wisdom);
  const std::string crlf = replaced(version1, "\n", "\r\n");
  std::string little = "\xFF\xFE";
  std::string big = "\xFE\xFF";
  for (const char latin1 : replaced(crlf, "é", "\xE9")) {
    little += {latin1, 0};
    big += {0, latin1};
  }
  for (const std::string& bytes : {crlf, "\xEF\xBB\xBF" + crlf, little, big}) {
    EXPECT_EQ(table_text(parse_table(bytes)), written);
  }
}

TEST_F(TuningFileTest, ABadFileWarnsOnceAndIsLeftAlone) {
  const std::pair<std::string, std::string> cases[] = {
      {version1.substr(0, 200), "is damaged"},
      {"\x89HDF\r\n\x1a\n", "not a dtfft tuning table"},
      {R"({"version": 1, "rows": []})", "not a dtfft tuning table"},
      {std::string(100000, '[') + std::string(100000, ']'), "not a dtfft tuning table"},
      {replaced(version1, R"("version": 1)", R"("version": 2)"), "version 2, and this release reads version 1"},
      {replaced(version1, "[64,", "[-64,"), "not a whole number"},
      {replaced(version1, R"("8")", "8"), "is damaged"},
      {replaced(version1, "#x0 ", "#xfffff "), "checksum"},
      {version1 + std::string(tuning_file_limit, ' '), "the limit is 4.00 MiB"}};
  for (const auto& [bytes, cause] : cases) {
    replace_file(path, bytes);
    expect_one_warning(with(Effort::measure), cause);
    EXPECT_TRUE(bytes_of(path) == bytes) << cause;
    EXPECT_EQ(file_count(), 1);
  }
}

TEST_F(TuningFileTest, AnUnusablePathWarnsOnce) {
  expect_one_warning({Effort::measure, folder + "/missing/tuning.json"}, "No such file or directory");
  expect_one_warning({Effort::measure, folder}, "not a regular file");
  ASSERT_EQ(mkfifo(path.c_str(), 0600), 0);
  expect_one_warning(with(Effort::measure), "not a regular file");
}

TEST_F(TuningFileTest, AReadOnlyFileServesAndIsKept) {
  replace_file(path, version1);
  ASSERT_EQ(chmod(path.c_str(), 0444), 0);
  EXPECT_EQ(stderr_of([&] { EXPECT_EQ(choice.select(with(Effort::measure)), "c"); }), "");
  expect_one_warning(with(Effort::measure), "Permission denied");
  EXPECT_EQ(bytes_of(path), version1);
}

TEST_F(TuningFileTest, EveryFileOperationMayFail) {
  replace_file(path, version1);
  for (int failing = 0; failing < 4; ++failing) {
    SelectorSettings settings = with(Effort::measure);
    int count = 0;
    settings.before_file_operation = [&](const char*) {
      if (count++ == failing) {
        fail(ErrorCode::io, "injected.");
      }
    };
    expect_one_warning(settings, "injected");
    EXPECT_EQ(bytes_of(path), version1);
    EXPECT_EQ(file_count(), 1);
  }
}

TEST_F(TuningFileTest, AFileDamagedAfterItWasReadIsKept) {
  choice.while_preparing = [&] { replace_file(path, "notes"); };
  expect_one_warning(with(Effort::measure), "is damaged");
  EXPECT_EQ(bytes_of(path), "notes");
}

TEST_F(TuningFileTest, AKilledWriterLeavesTheOldFileAndNoLock) {
  replace_file(path, version1);
  choice.decision.key.sizes = {9};
  const auto die_halfway = [&] {
    const rlimit no_core{0, 0};
    const rlimit short_file{100, 100};
    setrlimit(RLIMIT_CORE, &no_core);
    setrlimit(RLIMIT_FSIZE, &short_file);
    std::signal(SIGXFSZ, SIG_DFL);
    choice.select(with(Effort::measure));
  };
  EXPECT_EXIT(die_halfway(), testing::KilledBySignal(SIGXFSZ), "");
  EXPECT_EQ(bytes_of(path), version1);
  choice.select(with(Effort::measure));
  EXPECT_EQ(parse_table(bytes_of(path)).rows.size(), 2U);
  EXPECT_EQ(file_count(), 1);  // The killed writer's draft is gone too.
}

TEST_F(TuningFileTest, JobsThatShareAFileLoseNoRow) {
  on_fake_ranks(4, [&](const Collectives& job) {
    for (Index size = 1; size <= 5; ++size) {
      FakeChoice own({{"a", 2e-3}, {"b", 1e-3}});
      own.decision.key.sizes = {job.rank, size};
      own.select(with(Effort::measure));
    }
  });
  EXPECT_EQ(parse_table(bytes_of(path)).rows.size(), 20U);
  EXPECT_EQ(file_count(), 1);
}

TEST_F(TuningFileTest, ALockIsNotAwaitedForEver) {
  const FileLock held(path, 1);
  EXPECT_THROW(FileLock(path, 0.01), Error);
}

TEST_F(TuningFileTest, KeepsLinksAndPermissions) {
  const std::string link = folder + "/link";
  std::filesystem::create_symlink("tuning é.json", link);
  replace_file(link, "");
  ASSERT_EQ(chmod(path.c_str(), 0660), 0);
  choice.select({Effort::measure, link});
  EXPECT_EQ(parse_table(bytes_of(path)).rows.size(), 1U);
  EXPECT_EQ(static_cast<int>(std::filesystem::status(path).permissions()), 0660);
}

TEST_F(TuningFileTest, RankZeroStoresWhatAnyRankMeasuredAndSharesWhatItReads) {
  const auto settings_of = [&](const Collectives& ranks) {
    return SelectorSettings{.effort = Effort::measure,
                            .tuning_file = ranks.rank == 0 ? path : "",
                            .ranks = ranks,
                            .merge_wisdom = merge_fftw_wisdom};
  };
  on_fake_ranks(4, [&](const Collectives& ranks) {
    FakeChoice own({{"a", 2e-3}, {"b", 1e-3}});
    own.decision.key.sizes = {ranks.rank / 2};
    Selector selector(settings_of(ranks));
    selector.select(own.decision);
    selector.keep_wisdom(Precision::float32, fmt::format("(fftw\n  (solver{} #x{})\n)\n", ranks.rank, ranks.rank % 2));
    selector.save();
  });
  on_fake_ranks(2, [&](const Collectives& ranks) {
    FakeChoice own({{"a", 1e-3}, {"b", 2e-3}});
    own.decision.key.sizes = {ranks.rank};
    Selector selector(settings_of(ranks));
    EXPECT_EQ(selector.select(own.decision), "b");
    EXPECT_EQ(selector.wisdom(Precision::float32), "(fftw\n  (solver0 #x0)\n  (solver1 #x1)\n)\n");
    EXPECT_EQ(selector.wisdom(Precision::float64), "");
  });
}

TEST_F(TuningFileTest, WisdomOfAnotherFftwBuildIsReplacedNotMixed) {
  replace_file(path, version1);
  Selector selector(with(Effort::measure));
  selector.keep_wisdom(Precision::float64, "(fftw-4\n  (solver #x1)\n)\n");
  selector.save();
  EXPECT_EQ(Selector(with(Effort::estimate)).wisdom(Precision::float64), "(fftw-4\n  (solver #x1)\n)\n");
}

}  // namespace
}  // namespace dtfft::detail
