#pragma once

#include <functional>
#include <vector>

#include "geometry/schedule.hpp"
#include "support/oracle.hpp"

namespace dtfft::test {

/// The memory of one rank, in real numbers: the buffers of a call, and then the workspace. What nothing has written is
/// NaN.
using RankMemory = std::vector<std::vector<long double>>;

/// Runs a Stage of the native GPU engine on Areas of the plan's own precision.
using RunLines = std::function<void(const detail::Stage&, detail::Addresses)>;

/// Runs the Schedules of all ranks by their definitions, in one process. It is as unkind as a GPU and a network may be:
/// cuFFT spoils what it may spoil, and a message spoils its target at the start and leaves at the finish.
/// `run_lines`, if given, takes the place of the definition for the Stages that it can run.
void simulate(const std::vector<detail::Schedule>& schedules, Precision precision, std::vector<RankMemory>& memory,
              const RunLines& run_lines);

}  // namespace dtfft::test
