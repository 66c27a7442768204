#pragma once

#include <string>
#include <vector>

#include "check/checks.hpp"
#include "check/survey.hpp"

namespace dtfft::cli {

enum class Verdict { passed, skipped, failed };

struct Outcome {
  Check check;
  Verdict verdict = Verdict::passed;
  std::string detail{};  ///< Why it did not pass.
  double seconds = 0;
  Measured measured{};
};

/// All that `dtfft check` has learnt so far.
struct Findings {
  int ranks = 1;
  Survey survey{};
  std::vector<Outcome> outcomes{};

  [[nodiscard]] Index count(Verdict verdict) const;
};

/// The line that follows a check's name, if it did not pass.
std::string outcome_text(const Outcome& outcome);

/// The bandwidths, the timings, the advice and the count of verdicts.
std::string conclusion_text(const Findings& findings);

Json json_of(const Findings& findings);

}  // namespace dtfft::cli
