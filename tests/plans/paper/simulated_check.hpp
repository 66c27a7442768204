#pragma once

#include "plans/paper/paper_plan.hpp"
#include "plans/paper/simulation.hpp"

namespace dtfft::test {

/// Simulates an operation on random data, and expects the direct transform on every rank, and nothing else changed.
void expect_right(const PaperPlan& plan, Operation operation, Random& random, const RunKernel& run_kernel = {});

}  // namespace dtfft::test
