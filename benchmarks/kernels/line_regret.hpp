#pragma once

#include <fstream>
#include <sstream>

#include "line_cases.hpp"
#include "regret_summary.hpp"
#include "support/fail.hpp"

namespace dtfft::detail {

/// One line of a sweep of the line kernel.
struct SweptLines {
  struct Timed {
    LineTerms terms;
    double regret;  ///< Its time over the best one's.
  };

  std::string lines;
  std::vector<Timed> kernels;  ///< The model's choice at the time of the sweep is the first.

  [[nodiscard]] std::string name() const { return lines; }

  /// The regret of choosing by these weights among the kernels that were timed.
  [[nodiscard]] double regret_of(const LineTerms& weights) const {
    return std::ranges::max(kernels, {}, [&](const Timed& timed) { return line_score(timed.terms, weights); }).regret;
  }
};

/// The cases after the line "held out" are the second part.
struct LineSweep {
  std::vector<SweptLines> fitted;
  std::vector<SweptLines> held_out;
  LineTerms library_weights;  ///< For the kernel that it is of.
};

inline LineSweep read_line_sweep(const std::string& path) {
  std::ifstream file(path);
  std::string line;
  if (!std::getline(file, line) || !line.starts_with(line_sweep_heading)) {
    refuse("'{}' is not a sweep of the line kernel, of format version 1.", path);
  }
  LineSweep sweep;
  for (std::vector<SweptLines>* part = &sweep.fitted; std::getline(file, line);) {
    if (line == held_out_heading) {
      part = &sweep.held_out;
      continue;
    }
    SweptLines swept{line.substr(0, line.find(':')), {}};
    const LineList list = line_case(swept.lines);
    sweep.library_weights = line_weights(list);
    std::istringstream words(line.substr(swept.lines.size() + 1));
    std::string kernel;
    for (double passes = 0; words >> kernel >> passes;) {
      swept.kernels.push_back({line_terms(list, parse_line_choice(kernel).value(), named_gpu("h100")), passes});
    }
    const double best = std::ranges::min(swept.kernels, {}, &SweptLines::Timed::regret).regret;
    for (SweptLines::Timed& timed : swept.kernels) {
      timed.regret /= best;
    }
    part->push_back(swept);
  }
  return sweep;
}

}  // namespace dtfft::detail
