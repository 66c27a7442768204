#include "check/findings.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "check/advice.hpp"
#include "cli/spec.hpp"

namespace dtfft::cli {
namespace {

std::string bandwidth_text(const std::vector<Outcome>& outcomes) {
  Table table;
  for (const Outcome& outcome : outcomes) {
    if (outcome.measured.bytes_per_second > 0) {
      table.push_back({"", name_of(outcome.check.device), outcome.check.backend,
                       fmt::format("{:.3g} GB/s", outcome.measured.bytes_per_second / 1e9)});
    }
  }
  return table.empty() ? "" : "\nBandwidth from each rank to the others, in transposes\n" + table_text(table, 3);
}

std::string timings_text(const std::vector<Outcome>& outcomes) {
  Table table;
  for (const Outcome& outcome : outcomes) {
    if (const Measured& measured = outcome.measured; measured.transform_seconds > 0) {
      const std::string& pinned = outcome.check.backend;
      table.push_back({"", name_of(outcome.check.device),
                       pinned.empty() ? fmt::format("default ({})", measured.chosen_backend) : pinned,
                       fmt::format("{:.4g} ms", measured.transform_seconds * 1e3)});
    }
  }
  return table.empty() ? "" : "\nTime of one transform of your size\n" + table_text(table, 3);
}

Json json_of_outcome(const Outcome& outcome) {
  Json item{{"name", outcome.check.name}, {"passed", outcome.verdict == Verdict::passed}, {"seconds", outcome.seconds}};
  if (outcome.verdict == Verdict::passed) {
    item["error"] = outcome.measured.error;
  } else {
    item["detail"] = outcome.detail;
  }
  if (outcome.measured.bytes_per_second > 0) {
    item["bytes_per_second"] = outcome.measured.bytes_per_second;
  }
  if (outcome.measured.transform_seconds > 0) {
    item["transform_seconds"] = outcome.measured.transform_seconds;
  }
  if (!outcome.measured.chosen_backend.empty()) {
    item["backend"] = outcome.measured.chosen_backend;
  }
  return item;
}

}  // namespace

Index Findings::count(Verdict verdict) const { return std::ranges::count(outcomes, verdict, &Outcome::verdict); }

std::string outcome_text(const Outcome& outcome) {
  if (outcome.verdict == Verdict::passed) {
    return "";
  }
  return fmt::format("  {}: {}\n", outcome.verdict == Verdict::failed ? "FAILED" : "skipped", outcome.detail);
}

std::string conclusion_text(const Findings& findings) {
  std::string text = bandwidth_text(findings.outcomes) + timings_text(findings.outcomes);
  if (const std::vector<std::string> advice = advice_on(findings); !advice.empty()) {
    text += fmt::format("\nAdvice\n  - {}\n", fmt::join(advice, "\n  - "));
  }
  return text + fmt::format("\n{} passed, {} failed, {} skipped\n", findings.count(Verdict::passed),
                            findings.count(Verdict::failed), findings.count(Verdict::skipped));
}

Json json_of(const Findings& findings) {
  Json checks = Json::array();
  Json skipped = Json::array();
  for (const Outcome& outcome : findings.outcomes) {
    if (outcome.verdict == Verdict::skipped) {
      skipped.push_back({{"name", outcome.check.name}, {"detail", outcome.detail}});
    } else {
      checks.push_back(json_of_outcome(outcome));
    }
  }
  Json members{{"version", version()}, {"ranks", findings.ranks}, {"passed", findings.count(Verdict::failed) == 0}};
  members.update(json_of(findings.survey));
  members.update({{"checks", checks}, {"skipped", skipped}, {"advice", advice_on(findings)}});
  return members;
}

}  // namespace dtfft::cli
