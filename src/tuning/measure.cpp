#include "tuning/measure.hpp"

#include <algorithm>
#include <cmath>
#include <memory>

namespace dtfft::detail {
namespace {

/// What one decision may cost.
struct TuningBudget {
  int candidates;
  int rounds;
  double seconds;
};

constexpr TuningBudget measure_budget{5, 7, 5};
constexpr TuningBudget patient_budget{std::numeric_limits<int>::max(), 11, 120};

// With less there is nothing to compare, so these are done whatever the time.
constexpr int least_candidates = 2;
constexpr int least_rounds = 2;

constexpr double alike_ratio = 1.03;

/// Every branch below depends only on values that went through the ranks, so all ranks make the same calls.
class Measurement {
  using Outcome = Evaluation::Outcome;

 public:
  Measurement(std::vector<Evaluation>& evaluations, const Decision& decision, const SelectorSettings& settings,
              const StepListener& listener)
      : evaluations_(evaluations),
        decision_(decision),
        settings_(settings),
        listener_(listener),
        budget_(settings.effort == Effort::patient ? patient_budget : measure_budget),
        start_(settings.clock()) {
    const auto untried = static_cast<int>(std::ranges::count(evaluations, Outcome::untried, &Evaluation::outcome));
    steps_ = std::min(untried, budget_.candidates) * (1 + budget_.rounds);
  }

  void run() {
    listener_(0, steps_);
    for (Evaluation& evaluation : evaluations_) {
      if (evaluation.outcome != Outcome::untried) {
        continue;
      }
      if (admitted_ == budget_.candidates || (admitted_ >= least_candidates && out_of_time())) {
        break;
      }
      admit(evaluation);
      if (std::ssize(group_) >= decision_.most_alive) {
        time_group();
      }
    }
    time_group();
    listener_(steps_, steps_);
  }

 private:
  struct Entry {
    Evaluation* evaluation;
    std::unique_ptr<Trial> trial;
  };

  [[nodiscard]] bool out_of_time() const { return settings_.ranks.max(settings_.clock() - start_) > budget_.seconds; }

  void step() { listener_(std::min(++done_, steps_ - 1), steps_); }

  /// For work that takes time, but is not among the steps that were counted.
  void uncounted_step() const { listener_(std::min(done_, steps_ - 1), steps_); }

  /// The largest result of `work` on any rank. If that is not finite, or `work` throws, the evaluation is out.
  double on_all(Evaluation& evaluation, Outcome otherwise, const char* reason,
                const std::function<double()>& work) const {
    constexpr double failed = std::numeric_limits<double>::infinity();
    double result = failed;
    std::string thrown;
    try {
      result = work();
    } catch (const GpuIsStuck&) {
      throw;
    } catch (const std::exception& error) {
      thrown = error.what();
    }
    result = settings_.ranks.max(std::isfinite(result) ? result : failed);
    if (result == failed) {
      evaluation.outcome = otherwise;
      evaluation.reason = thrown.empty() ? reason : thrown;
    }
    return result;
  }

  void admit(Evaluation& evaluation) {
    const std::string& value = evaluation.candidate.value;
    std::unique_ptr<Trial> trial;
    on_all(evaluation, Outcome::unprepared, "it could not be prepared on every rank", [&] {
      trial = decision_.prepare(value);
      return trial ? 0 : INFINITY;
    });
    if (evaluation.outcome == Outcome::untried) {
      on_all(evaluation, Outcome::wrong, "its result is wrong",
             [&] { return trial->verify() && !(settings_.spoils && settings_.spoils(value)) ? 0 : INFINITY; });
    }
    if (evaluation.outcome == Outcome::untried) {
      evaluation.outcome = Outcome::timed;
      group_.push_back({&evaluation, std::move(trial)});
      ++admitted_;
      step();
    } else {
      uncounted_step();
    }
  }

  double time_once(Entry& entry) const {
    if (!entry.trial) {
      return INFINITY;
    }
    const double seconds =
        on_all(*entry.evaluation, Outcome::wrong, "it failed while it was timed", [&] { return entry.trial->time(); });
    if (entry.evaluation->outcome == Outcome::wrong) {
      entry.trial.reset();
    }
    return seconds;
  }

  void time_group() {
    for (Entry& entry : group_) {
      time_once(entry);  // Warms it.
      uncounted_step();
    }
    for (int round = 0; round < budget_.rounds && !group_.empty(); ++round) {
      if (round >= least_rounds && out_of_time()) {
        break;
      }
      for (std::size_t i = 0; i < group_.size(); ++i) {
        Entry& entry = group_[(i + round) % group_.size()];
        entry.evaluation->seconds = std::min(entry.evaluation->seconds, time_once(entry));
        step();
      }
    }
    group_.clear();
  }

  std::vector<Evaluation>& evaluations_;
  const Decision& decision_;
  const SelectorSettings& settings_;
  const StepListener& listener_;
  TuningBudget budget_;
  double start_;
  std::vector<Entry> group_;
  int admitted_ = 0;
  int done_ = 0;
  int steps_ = 0;
};

}  // namespace

void measure_candidates(std::vector<Evaluation>& evaluations, const Decision& decision,
                        const SelectorSettings& settings, const StepListener& listener) {
  Measurement(evaluations, decision, settings, listener).run();
}

std::vector<const Evaluation*> rank_timed(const std::vector<Evaluation>& evaluations) {
  std::vector<const Evaluation*> ranking;
  for (const Evaluation& evaluation : evaluations) {
    if (evaluation.outcome == Evaluation::Outcome::timed) {
      ranking.push_back(&evaluation);
    }
  }
  std::ranges::stable_sort(ranking, {}, &Evaluation::seconds);
  if (!ranking.empty()) {
    const auto alike_end =
        std::ranges::upper_bound(ranking, ranking[0]->seconds * alike_ratio, {}, &Evaluation::seconds);
    std::ranges::stable_sort(ranking.begin(), alike_end, {},
                             [](const Evaluation* c) { return c->candidate.complexity; });
  }
  return ranking;
}

}  // namespace dtfft::detail
