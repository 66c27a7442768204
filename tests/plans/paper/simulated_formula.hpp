#pragma once

#include "plans/paper/paper_plan.hpp"
#include "plans/paper/simulation.hpp"
#include "support/random_formula.hpp"

namespace dtfft::test {

struct PaperFormula {
  PaperPlan plan;
  RandomFormula drawn;
  std::uint64_t seed = 0;

  [[nodiscard]] std::vector<detail::Schedule> schedules() const { return plan.schedules(drawn.text); }
};

/// A random formula on a random_gpu_plan(), with any way of saving memory.
PaperFormula random_gpu_formula(std::uint64_t seed, Engine engine);

/// A formula of fields and numbers on one rank, with random arguments. The results that it should have are those of the
/// Stages' definitions, which random formulas check against the oracle.
PaperFormula formula_as_defined(const Problem& problem, const std::string& text);

/// Simulates a formula, and expects the oracle's results on every rank, and nothing else changed.
void expect_right(const PaperFormula& formula, const RunKernel& run_kernel = {});

}  // namespace dtfft::test
