// Runs the checks one by one, each under its name and its time limit.
#include <algorithm>
#include <cstdio>
#include <nlohmann/json.hpp>

#include "check/findings.hpp"
#include "check/watchdog.hpp"
#include "cli/ranks.hpp"
#include "commands/commands.hpp"
#include "runtime/mpi/together.hpp"

namespace dtfft::cli {
namespace {

constexpr const char* survey_remedy =
    "It only asks MPI, and CUDA if there is a GPU, where the ranks are. Try a small MPI program, and nvidia-smi, under "
    "the same launcher. An empty CUDA_VISIBLE_DEVICES checks the CPUs alone.";

constexpr const char* options_remedy =
    "Its options were refused. Correct or unset the DTFFT_ variables, which must be the same on all ranks.";

class Checker {
 public:
  explicit Checker(const CheckFlags& flags) : flags_(flags), findings_{.ranks = rank_count()} {
    MPI_Comm_rank(world(), &rank_);
  }
  Checker(const Checker&) = delete;
  Checker& operator=(const Checker&) = delete;

  ~Checker() {
    if (verdicts_ != MPI_COMM_NULL) {
      MPI_Comm_free(&verdicts_);
    }
  }

  /// The first check. The others cannot run unless it passes.
  bool survey() {
    say(fmt::format("dtfft {}, ranks: {}\n", version(), findings_.ranks));
    Survey survey;
    const auto look = [&] {
      MPI_Comm_dup(world(), &verdicts_);
      survey = take_survey();
      return Measured{};
    };
    if (run({.name = "system", .remedy = survey_remedy, .run = look}) != Verdict::passed) {
      return false;
    }
    findings_.survey = survey;
    say(survey_text(survey) + "\n");
    return true;
  }

  Verdict run(const Check& check) {
    say(fmt::format("checking {}\n", check.name));
    const auto start = std::chrono::steady_clock::now();
    const Watchdog::Deadline deadline = start + std::chrono::seconds(flags_.time_limit);
    Outcome outcome{check};
    std::optional<Error> own_error;
    try {
      const Watchdog watchdog(deadline, [&] { report_hang(check, std::nullopt); });
      outcome.measured = check.run();
    } catch (...) {
      own_error = detail::current_error();
    }
    try {
      const Watchdog watchdog(deadline, [&] { report_hang(check, own_error); });
      throw_on_all(own_error);
    } catch (const Error& error) {
      const bool absent = check.optional && error.code() == ErrorCode::unsupported;
      outcome = {check, absent ? Verdict::skipped : Verdict::failed, error.what()};
      if (error.code() == ErrorCode::invalid_argument || error.code() == ErrorCode::mismatch) {
        outcome.check.remedy = options_remedy;
      }
    }
    outcome.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    say(outcome_text(outcome));
    findings_.outcomes.push_back(outcome);
    return outcome.verdict;
  }

  [[nodiscard]] const Findings& findings() const { return findings_; }

  /// The end of standard output.
  [[nodiscard]] std::string conclusion(const Findings& findings) const {
    return flags_.json ? json_document(json_of(findings)) : conclusion_text(findings);
  }

 private:
  /// Whole lines, at once, so that the last one before a crash names its check. It calls no MPI.
  void say(const std::string& text) const {
    if (std::FILE* const stream = flags_.json ? stderr : stdout; rank_ == 0) {
      std::fputs(text.c_str(), stream);
      std::fflush(stream);
    }
  }

  /// A cause goes before its consequence, which is that other ranks find their peer gone: an invalid state.
  void throw_on_all(const std::optional<Error>& own_error) const {
    for (const bool consequence : {false, true}) {
      const auto rethrow = [&] {
        if (own_error && (own_error->code() == ErrorCode::invalid_state) == consequence) {
          throw Error(*own_error);
        }
      };
      together(rethrow, verdicts_);
    }
  }

  /// A rank that has failed alone is what the others are waiting for, and only it can say so.
  void report_hang(const Check& check, const std::optional<Error>& own_error) const {
    if (own_error) {
      fmt::print(stderr, "dtfft: rank {} failed in '{}': {}\n", rank_, check.name, own_error->what());
    }
    if (rank_ != 0) {
      return;
    }
    const std::string detail = fmt::format(
        "'{0}' did not end within {1} s, and the later checks did not run. Go past it with --skip '{0}', or allow more "
        "with --time-limit.",
        check.name, flags_.time_limit);
    Findings findings = findings_;
    findings.outcomes.push_back({check, Verdict::failed, detail, static_cast<double>(flags_.time_limit)});
    say(outcome_text(findings.outcomes.back()));
    std::fputs(conclusion(findings).c_str(), stdout);
    fmt::print(stderr, "dtfft: {}\n", detail);
  }

  const CheckFlags& flags_;
  Findings findings_;
  int rank_ = 0;
  MPI_Comm verdicts_ = MPI_COMM_NULL;  ///< A rank that fails alone waits here, and not in the others' next collective.
};

std::vector<Check> checks_to_run(const SystemInfo& system, const CheckFlags& flags) {
  const std::vector<Check> all = all_checks(system, flags.folder, flags.timed);
  std::vector<Check> checks = all;
  for (const std::string& text : flags.skip) {
    const auto is_named = [&](const Check& check) { return check.name.find(text) != std::string::npos; };
    if (text.empty() || std::ranges::none_of(all, is_named)) {
      refuse("--skip '{}' names no check that can be left out. Give part of a name such as '{}'.", text, all[2].name);
    }
    std::erase_if(checks, is_named);
  }
  std::erase_if(checks, [](const Check& check) { return !check.available; });
  return checks;
}

}  // namespace

void run_check(const CheckFlags& flags) {
  Checker checker(flags);
  if (checker.survey()) {
    for (const Check& check : checks_to_run(checker.findings().survey.system, flags)) {
      checker.run(check);
    }
  }
  const Findings& findings = checker.findings();
  print(checker.conclusion(findings));
  const auto first = std::ranges::find(findings.outcomes, Verdict::failed, &Outcome::verdict);
  if (first != findings.outcomes.end()) {
    detail::fail(ErrorCode::internal, "{} of the checks failed. The first was '{}': {}",
                 findings.count(Verdict::failed), first->check.name, first->detail);
  }
}

}  // namespace dtfft::cli
