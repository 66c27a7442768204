#pragma once

#include <vector>

#include "backends/fft/engine.hpp"
#include "plans/schedule/platform.hpp"
#include "plans/schedule/route/spaces.hpp"

namespace dtfft::detail {

EngineContext engine_context(const Problem& problem, const Platform& platform, Fusion fusion);

/// The engine that transforms an axis. Throws if one is pinned and cannot.
const FftEngine& engine_for(const EngineContext& context, const AxisFft& fft);

/// Those that transform any axis.
std::vector<const FftEngine*> engines_in_use(const Problem& problem, const Platform& platform);

const StageRunner& runner_of(const GlobalStage& stage, Device device);

/// Cuts each stop of the route where the engine changes, or cannot do the next axis in the same Stage.
GlobalStages forward_stages(const Spaces& spaces, const EngineContext& context);

/// The Stages that undo some transforms.
GlobalStages mirrored(const GlobalStages& stages);

/// With `wire=single`, puts a Stage that only copies between a Redistribution and each Stage that cannot convert to or
/// from floats itself.
GlobalStages with_converting_copies(const GlobalStages& stages, const Problem& problem);

/// The Stages of a transform or a transpose, each no more than its engine does at once.
GlobalStages global_stages(const Problem& problem, const Spaces& spaces, const EngineContext& context,
                           Operation operation);

/// The order of the elements that one Stage hands to the next. `callers_axes` are as in a StagePair.
Order block_order(const GlobalStage& from, const GlobalStage& to, const std::vector<int>& callers_axes);

}  // namespace dtfft::detail
