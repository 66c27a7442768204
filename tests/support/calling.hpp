#pragma once

#include <string>
#include <vector>

#include "support/case.hpp"
#include "support/job.hpp"

namespace dtfft::test {

/// Runs the Jobs in the way that the Case asks, with its mistakes and forks, and returns what this rank finds wrong.
/// Collective.
std::string faults_of_calls(const Case& test, AnyPlan& plan, std::vector<Job>& jobs);

}  // namespace dtfft::test
