#pragma once

#include <functional>
#include <limits>
#include <string>
#include <vector>

#include "tuning/decision.hpp"
#include "tuning/selector.hpp"

namespace dtfft::detail {

/// A candidate, and what has become of it.
struct Evaluation {
  enum class Outcome { untried, cannot_run, unprepared, wrong, timed };

  ScoredValue candidate;
  Outcome outcome = Outcome::untried;
  std::string reason{};                                      ///< Why it is out.
  double seconds = std::numeric_limits<double>::infinity();  ///< Its best round on the slowest rank.
};

/// Hears after each step how many are done. If it throws, as it must on all ranks or none, the measurement ends.
using StepListener = std::function<void(int done, int total)>;

/// Verifies and times the untried evaluations, as many as the effort asks and its time budget allows, in their order.
/// Collective over `settings.ranks`, on which all outcomes and times come out the same. Leaves no Trial alive.
///
/// `measure` admits five candidates and has 5 s, and `patient` admits all and has 120 s. Two candidates get two rounds
/// whatever the time. They run in interleaved rounds, as many together as the Decision lets live. One that is wrong or
/// fails on any rank is dropped on all. If that happens before it is timed, the next one takes its place.
void measure_candidates(std::vector<Evaluation>& evaluations, const Decision& decision,
                        const SelectorSettings& settings, const StepListener& listener);

/// Those that were timed: the ones within 3% of the fastest by their complexity, then the rest by their time.
std::vector<const Evaluation*> rank_timed(const std::vector<Evaluation>& evaluations);

}  // namespace dtfft::detail
