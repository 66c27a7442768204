#pragma once

#include "backends/stage_runner.hpp"

namespace dtfft::detail {

/// Binds a Stage of a Schedule. If its fields may interleave, it is bound for that too, and each run takes the form
/// that fits the addresses.
std::unique_ptr<BoundStage> bind_stage(const StageRunner& runner, const Stage& stage, const Schedule& schedule,
                                       const StageResources& resources);

}  // namespace dtfft::detail
