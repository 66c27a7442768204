#pragma once

#include <functional>
#include <vector>

#include "backends/bound_stage.hpp"
#include "geometry/schedule.hpp"
#include "support/oracle.hpp"

namespace dtfft::test {

/// The memory of one rank, in real numbers: the buffers of a call, and then the workspace. What nothing has written is
/// NaN.
using RankMemory = std::vector<std::vector<long double>>;

/// Runs a Stage of the native GPU engine, or a Pointwise step alone, on Areas of the plan's own precision.
using RunKernel = std::function<void(const detail::Stage&, const detail::RunContext&)>;

/// Runs the Schedules of all ranks by their definitions, in one process. It is as unkind as a GPU and a network may be:
/// cuFFT spoils what it may spoil, and a message spoils its target at the start and leaves at the finish.
/// `run_kernel`, if given, takes the place of the definition for the Stages that it can run. `on_host` has the
/// address of each argument of a formula that is a number or bins, which all ranks share.
void simulate(const std::vector<detail::Schedule>& schedules, Precision precision, std::vector<RankMemory>& memory,
              const RunKernel& run_kernel, detail::Addresses on_host = {});

}  // namespace dtfft::test
