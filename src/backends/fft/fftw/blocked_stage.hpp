#pragma once

#include "backends/bound_stage.hpp"

namespace dtfft::detail {

/// Binds a Stage that transforms one or two axes. It runs block by block, in one pass over memory.
std::unique_ptr<BoundStage> bind_blocked_stage(const Stage& stage, const StageResources& resources);

}  // namespace dtfft::detail
