#include "tuning/selector.hpp"

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <exception>
#include <optional>
#include <set>
#include <utility>

#include "support/fail.hpp"
#include "support/log.hpp"
#include "support/text.hpp"
#include "tuning/measure.hpp"
#include "tuning/table.hpp"
#include "tuning/tuning_file.hpp"

namespace dtfft::detail {
namespace {

using Outcome = Evaluation::Outcome;

struct Verdict {
  std::string value;
  std::string source;  ///< For the log.
};

double steady_seconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

/// What a rank tells the others while they decide apart. They all hear the highest.
enum class Activity { finished, working, stopping };

[[noreturn]] void fail_as_stopped() { fail(ErrorCode::interrupted, "the progress callback stopped the measurement."); }

bool asks_to_stop(const Progress& progress, std::string_view task, int done, int total) {
  try {
    if (progress) {
      progress(task, done, total);
    }
  } catch (const Error& error) {
    return error.code() == ErrorCode::interrupted;
  } catch (...) {  // A progress bar that fails is no reason to lose the plan.
  }
  return false;
}

struct Objection {
  std::string reason;       ///< Empty if the value can run.
  bool is_mistake = false;  ///< It could run nowhere.
};

Objection objection_to(const Decision& decision, const std::string& value) {
  if (!decision.cannot_run) {
    const bool known = std::ranges::count(decision.candidates, value, &ScoredValue::value) > 0;
    return {known ? "" : "it is not a candidate"};
  }
  try {
    return {decision.cannot_run(value)};
  } catch (const Error& error) {
    return {error.what(), error.code() == ErrorCode::invalid_argument};
  }
}

/// Asks about the evaluations in their order, until `wanted` of them can run. Returns how many can.
std::size_t screen(std::vector<Evaluation>& evaluations, const Decision& decision, std::size_t wanted) {
  std::size_t runnable = 0;
  for (auto evaluation = evaluations.begin(); evaluation != evaluations.end() && runnable < wanted; ++evaluation) {
    evaluation->reason = objection_to(decision, evaluation->candidate.value).reason;
    if (evaluation->reason.empty()) {
      ++runnable;
    } else {
      evaluation->outcome = Outcome::cannot_run;
    }
  }
  return runnable;
}

/// The best within a pin is not the best of all, so it gets a row of its own.
TuningKey key_with_pin(const Decision& decision) {
  TuningKey key = decision.key;
  if (!decision.pin.empty()) {
    key.exact["pin"] = decision.pin;
  }
  return key;
}

std::string_view without_full_stop(std::string_view text) { return text.substr(0, text.find_last_not_of('.') + 1); }

[[noreturn]] void fail_without_choice(const Decision& decision, const std::vector<Evaluation>& evaluations) {
  constexpr std::size_t most_reasons = 4;
  std::vector<std::string> seen;
  std::string reasons;
  for (const Evaluation& evaluation : evaluations) {
    if (seen.size() < most_reasons && std::ranges::count(seen, evaluation.reason) == 0) {
      seen.push_back(evaluation.reason);
      reasons += reasons.empty() ? ": " : "; ";
      if (evaluations.size() > 1 || decision.pin.empty()) {
        reasons += evaluation.candidate.value + ": ";
      }
      reasons += without_full_stop(evaluation.reason);
    }
  }
  const bool wrong = std::ranges::count(evaluations, Outcome::wrong, &Evaluation::outcome) > 0;
  const ErrorCode code = wrong ? ErrorCode::internal : ErrorCode::unsupported;
  if (decision.pin.empty()) {
    fail(code, "no {} can run{}.", decision.subject, reasons);
  }
  fail(code, "the pin '{}' cannot run as the {}{}.", decision.pin, decision.subject, reasons);
}

std::string outcome_text(const Evaluation& evaluation) {
  switch (evaluation.outcome) {
    case Outcome::untried:
      return "not timed";
    case Outcome::timed:
      return fmt::format("{:.4g} ms", evaluation.seconds * 1e3);
    case Outcome::cannot_run:
      return "cannot run: " + evaluation.reason;
    default:
      return "dropped: " + evaluation.reason;
  }
}

}  // namespace

class Selector::State {
 public:
  explicit State(SelectorSettings settings) : settings_(std::move(settings)), file_(settings_) {
    if (!settings_.clock) {
      settings_.clock = steady_seconds;
    }
  }

  std::string select(const Decision& decision) {
    std::vector<Evaluation> evaluations;
    evaluations.reserve(decision.candidates.size());
    for (const ScoredValue& candidate : decision.candidates) {
      evaluations.push_back({candidate});
    }
    const Verdict verdict = decide(decision, evaluations);
    explain(decision, evaluations, verdict);
    return verdict.value;
  }

  void decide_apart(const std::function<void()>& work) {
    if (settings_.effort == Effort::estimate) {
      work();
      return;
    }
    heard_ = Activity::working;
    Activity mine = Activity::finished;
    std::exception_ptr thrown;
    try {
      work();
    } catch (const Error& error) {
      mine = error.code() == ErrorCode::interrupted ? Activity::stopping : Activity::finished;
      thrown = std::current_exception();
    } catch (...) {
      thrown = std::current_exception();
    }
    while (heard_ == Activity::working) {
      tell_others(mine);
    }
    if (std::exchange(heard_, Activity::finished) == Activity::stopping) {
      fail_as_stopped();
    }
    if (thrown) {
      std::rethrow_exception(thrown);
    }
  }

  [[nodiscard]] std::string wisdom(Precision precision) const {
    const auto found = file_.table().wisdom.find(precision);
    return found == file_.table().wisdom.end() ? "" : found->second;
  }

  void keep_wisdom(Precision precision, std::string wisdom) {
    TunedTable latest{{}, {{precision, std::move(wisdom)}}};
    latest.complete_from(measured_alone_, settings_.merge_wisdom);
    measured_alone_ = std::move(latest);
  }

  void save() {
    TunedTable measured = measured_together_;
    measured.complete_from(measured_alone_, settings_.merge_wisdom);
    file_.add(measured);
  }

 private:
  Verdict decide(const Decision& decision, std::vector<Evaluation>& evaluations) {
    const bool full_pin = !decision.pin.empty() && evaluations.size() == 1;
    const bool may_time = settings_.effort != Effort::estimate && decision.prepare;
    // Even beside one candidate, a table may know a value that the pin allows and that only measurement offers.
    if (auto verdict = from_tables(decision, may_time);
        verdict && !(full_pin && verdict->value == evaluations.front().candidate.value)) {
      return *verdict;
    }
    if (screen(evaluations, decision, may_time ? evaluations.size() : 1) > 1) {
      if (auto verdict = by_measurement(decision, evaluations)) {
        return *verdict;
      }
    }
    // One that could not be measured, as when scratch buffers do not fit, may still serve the plan itself.
    for (const Evaluation& evaluation : evaluations) {
      if (evaluation.outcome == Outcome::untried || evaluation.outcome == Outcome::unprepared) {
        return {evaluation.candidate.value, full_pin ? "pin" : "model"};
      }
    }
    fail_without_choice(decision, evaluations);
  }

  std::optional<Verdict> from_tables(const Decision& decision, bool exact_only) {
    const TuningKey key = key_with_pin(decision);
    std::vector<TableMatch> matches;
    if (const TableRow* row = measured_for(decision).nearest(key); row != nullptr && row->key.sizes == key.sizes) {
      matches.push_back({row, true, "earlier measurement"});
    }
    const TunedTable none;
    const auto add_matches = [&](const TuningKey& wanted) {
      for (TableMatch& match : look_up(wanted, file_.table(), decision.shared ? none : builtin_table())) {
        matches.push_back(std::move(match));
      }
    };
    add_matches(key);
    if (!decision.pin.empty() && !exact_only) {
      add_matches(decision.key);
    }
    for (const TableMatch& match : matches) {
      if (exact_only && !match.exact) {
        continue;
      }
      if (auto value = first_that_runs(*match.row, decision)) {
        return Verdict{*value, match.origin};
      }
    }
    for (const TableRow& row : file_.table().rows) {
      if (matches.empty() && row.key.sizes == key.sizes) {
        explain_miss(differences(row.key, key), decision);
      }
    }
    return std::nullopt;
  }

  /// Of a row that may well have been meant for the decision. A misspelt name makes two differences.
  void explain_miss(const std::vector<KeyDifference>& parts, const Decision& decision) {
    const std::string sizes = dims_text(decision.key.sizes);
    if (parts.size() == 1 && settings_.log != Log::off) {
      tell_once(fmt::format("the tuning file's row {} does not apply to the {}: its {} is '{}', and not '{}'.", sizes,
                            decision.subject, parts[0].name, parts[0].found, parts[0].wanted));
    }
    if (parts.size() > 2 || !decision.check_key_part) {
      return;
    }
    for (const KeyDifference& part : parts) {
      try {
        if (!part.found.empty()) {
          decision.check_key_part(part.name, part.found);
        }
      } catch (const Error& error) {
        tell_once(fmt::format("warning: passing over a row {} of the tuning file '{}': {}", sizes,
                              settings_.tuning_file, error.what()));
      }
    }
  }

  std::optional<std::string> first_that_runs(const TableRow& row, const Decision& decision) {
    for (const TimedValue& entry : row.ranking) {
      std::string value = canonical_words(entry.value);
      const Objection objection = objection_to(decision, value);
      if (objection.reason.empty()) {
        return value;
      }
      if (objection.is_mistake) {
        tell_once(fmt::format("warning: passing over '{}' in the {} row {} of the tuning file '{}': {}", entry.value,
                              row.key.choice, dims_text(row.key.sizes), settings_.tuning_file, objection.reason));
      }
    }
    return std::nullopt;
  }

  void tell_once(const std::string& line) {
    if (settings_.ranks.rank == 0 && told_.insert(line).second) {
      write_log(line);
    }
  }

  void tell_others(Activity mine) {
    if (const std::optional<int> highest = settings_.ranks.poll_max(static_cast<int>(mine))) {
      heard_ = static_cast<Activity>(*highest);
    }
  }

  /// Calls `progress`, and throws if it asks to stop on this rank or has done so on another.
  void after_step(const Decision& decision, int done, int total) {
    bool stops = asks_to_stop(settings_.progress, decision.subject, done, total);
    if (decision.shared) {
      stops = settings_.ranks.max(stops ? 1 : 0) != 0;
    } else if (heard_ == Activity::working) {
      tell_others(Activity::working);
    }
    if (stops || heard_ == Activity::stopping) {
      fail_as_stopped();
    }
  }

  std::optional<Verdict> by_measurement(const Decision& decision, std::vector<Evaluation>& evaluations) {
    SelectorSettings settings = settings_;
    if (!decision.shared) {
      settings.ranks = {};
    }
    const auto listener = [&, is_outermost = measuring_ == 0](int done, int total) {
      if (is_outermost) {
        after_step(decision, done, total);
      }
    };
    // Decisions that a Trial makes have budgets of their own, and do not use up this one.
    settings.clock = [this] { return settings_.clock() - seconds_measuring_; };
    const double start = settings.clock();
    ++measuring_;
    try {
      measure_candidates(evaluations, decision, settings, listener);
    } catch (...) {
      --measuring_;
      throw;
    }
    --measuring_;
    seconds_measuring_ += settings.clock() - start;

    TableRow row{key_with_pin(decision), {}};
    for (const Evaluation* evaluation : rank_timed(evaluations)) {
      row.ranking.push_back({evaluation->candidate.value, evaluation->seconds});
    }
    if (row.ranking.empty()) {
      return std::nullopt;
    }
    Verdict verdict{row.ranking[0].value, fmt::format("measurement, {:.4g} ms", row.ranking[0].seconds * 1e3)};
    measured_for(decision).put(std::move(row));
    return verdict;
  }

  TunedTable& measured_for(const Decision& decision) { return decision.shared ? measured_together_ : measured_alone_; }

  void explain(const Decision& decision, const std::vector<Evaluation>& evaluations, const Verdict& verdict) const {
    if (settings_.ranks.rank != 0 || settings_.log == Log::off) {
      return;
    }
    const bool all = settings_.log == Log::tune;
    const std::string margin = "dtfft: " + std::string(measuring_ > 0 ? 4 : 0, ' ');
    std::string text;
    for (const Evaluation& evaluation : evaluations) {
      if (all || evaluation.outcome == Outcome::wrong) {
        text += fmt::format("{}  {:<24} score {:<9.4g} {}\n", margin, evaluation.candidate.value,
                            evaluation.candidate.score, outcome_text(evaluation));
      }
    }
    // What a Trial chose for itself is no part of the plan.
    if (measuring_ == 0 || !text.empty()) {
      const bool within_pin = !decision.pin.empty() && verdict.source != "pin";
      text = fmt::format("{}{}: {} ({}{})\n{}", margin, decision.subject, verdict.value, verdict.source,
                         within_pin ? ", within the pin " + decision.pin : "", text);
      std::fputs(text.c_str(), stderr);
    }
  }

  SelectorSettings settings_;
  TuningFile file_;
  // Apart, so that what one rank has measured never steers a shared decision.
  TunedTable measured_together_;
  TunedTable measured_alone_;
  std::set<std::string> told_;
  int measuring_ = 0;  ///< How many measurements are under way, one inside the other.
  double seconds_measuring_ = 0;
  Activity heard_ = Activity::finished;  ///< From all ranks, in decide_apart().
};

Selector::Selector(SelectorSettings settings) : state_(std::make_unique<State>(std::move(settings))) {}

Selector::~Selector() = default;

std::string Selector::select(const Decision& decision) { return state_->select(decision); }

void Selector::decide_apart(const std::function<void()>& work) { state_->decide_apart(work); }

std::string Selector::wisdom(Precision precision) const { return state_->wisdom(precision); }

void Selector::keep_wisdom(Precision precision, std::string wisdom) {
  state_->keep_wisdom(precision, std::move(wisdom));
}

void Selector::save() { state_->save(); }

}  // namespace dtfft::detail
