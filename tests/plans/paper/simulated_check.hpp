#pragma once

#include "plans/paper/paper_plan.hpp"
#include "plans/paper/simulation.hpp"

namespace dtfft::test {

/// Simulates an operation on random data, and expects the direct transform on every rank, and nothing else changed.
void expect_right(const PaperPlan& plan, Operation operation, Random& random, const RunLines& run_lines = {});

}  // namespace dtfft::test
