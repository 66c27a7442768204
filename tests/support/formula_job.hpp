#pragma once

#include <deque>
#include <dtfft/formula.hpp>
#include <string>
#include <vector>

#include "support/case.hpp"
#include "support/guarded.hpp"
#include "support/random_formula.hpp"

namespace dtfft::test {

bool lies_on_host(const DrawnArgument& drawn);

/// How an argument lies on a rank.
Layout layout_for(const DrawnArgument& drawn, const Layout& of_its_space);

/// The arguments of a RandomFormula on one rank, in guarded buffers.
class FormulaJob {
 public:
  /// All but `shift`, the bytes by which the arrays are misaligned, must outlive it.
  FormulaJob(const Problem& problem, const AnyPlan& plan, const RandomFormula& formula, Index shift = 0);

  [[nodiscard]] std::vector<FormulaArgument> arguments();

  /// What differs from the oracle after a run, or has changed although it should not.
  [[nodiscard]] std::string faults() const;

  /// Which fields have other bits than in a job that has all points.
  [[nodiscard]] std::string differences_from(const FormulaJob& whole) const;

 private:
  struct Array {
    const DrawnArgument& drawn;
    Layout layout;
    Precision precision;
    Guarded memory;

    [[nodiscard]] Index byte_of(Index element) const;
    [[nodiscard]] Index element_bytes() const;
  };

  const Problem& problem_;
  std::deque<Array> arrays_;
};

/// Runs the RandomFormula of a Case's seed on its plan, and returns what this rank finds wrong. Collective.
std::string formula_faults(const Case& test, const Problem& problem, AnyPlan& plan);

}  // namespace dtfft::test
