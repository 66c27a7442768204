#pragma once

#include <dtfft/report.hpp>

#include "backends/fft/engine.hpp"
#include "geometry/schedule.hpp"
#include "plans/problem/problem.hpp"
#include "plans/schedule/choices.hpp"
#include "plans/schedule/platform.hpp"

namespace dtfft::detail {

/// Checks a Machine, and gives the rates left at 0 their typical values.
Machine with_typical_rates(Machine machine);

/// Counts the bytes of one Stage, and predicts its time from what its runner says that it costs.
StepReport assess_stage(const Schedule& schedule, const Stage& stage, const StageCost& work, const Options& options,
                        const Machine& rates);

/// Counts the bytes and messages of a Schedule, and predicts the time of each step.
Report assess(const Schedule& schedule, const Problem& problem, const Choices& choices, const Platform& platform,
              CostDetail detail = CostDetail::kernels);

}  // namespace dtfft::detail
