#pragma once

#include <cmath>
#include <fstream>
#include <map>
#include <sstream>

#include "cases.hpp"
#include "kernels/optimizer/block_optimizer.hpp"
#include "regret_summary.hpp"
#include "support/fail.hpp"

namespace dtfft::detail {

/// One line of a sweep, beside the optimizer's candidates for it.
struct SweptCase {
  CopyCase shape;
  std::vector<RankedKernel> candidates;
  std::map<std::string, double> regrets;  ///< Each configuration's time over the best one's.

  [[nodiscard]] std::string name() const { return shape.name(); }
  [[nodiscard]] double regret_of(const KernelChoice& choice) const { return regrets.at(to_text(choice)); }

  /// The regret of choosing by these weights: the mean over the candidates that score within about `doubt` of the best.
  [[nodiscard]] double regret_of(const CopyTerms& weights, double doubt = 1e-9) const {
    double best = 0;
    for (const RankedKernel& candidate : candidates) {
      best = std::max(best, score_of(candidate.terms, weights));
    }
    double sum = 0;
    double shares = 0;
    for (const RankedKernel& candidate : candidates) {
      const double share = std::exp((score_of(candidate.terms, weights) - best) / doubt);
      sum += share > 0 ? share * regret_of(candidate.choice) : 0;
      shares += share;
    }
    return sum / shares;
  }
};

/// A Box is in one half with all three of its element sizes.
struct CopySweep {
  std::vector<SweptCase> fitted;
  std::vector<SweptCase> held_out;
};

inline CopySweep read_sweep(const std::string& path) {
  std::ifstream file(path);
  std::string line;
  if (!std::getline(file, line) || !line.starts_with("dtfft kernel sweep 1 ")) {
    refuse("'{}' is not a sweep of format version 1.", path);
  }
  CopySweep sweep;
  int index = 0;
  for (const CopyCase& shape : sweep_cases()) {
    if (!std::getline(file, line) || !line.starts_with(shape.name() + " copy ")) {
      refuse("'{}' lacks the line for {}. Run the sweep again.", path, shape.name());
    }
    SweptCase swept{shape, rank_kernels(CopyList(shape.copies(), shape.element()), named_gpu("h100")), {}};
    std::istringstream words(line.substr(shape.name().size()));
    double best = INFINITY;
    std::string kernel;
    for (double time = 0; words >> kernel >> time;) {
      if (kernel != "copy") {
        swept.regrets[kernel] = time;
        best = std::min(best, time);
      }
    }
    for (auto& entry : swept.regrets) {
      entry.second /= best;
    }
    (index++ / 3 % 2 == 0 ? sweep.fitted : sweep.held_out).push_back(swept);
  }
  return sweep;
}

}  // namespace dtfft::detail
