#pragma once

#include "backends/bound_stage.hpp"

namespace dtfft::detail {

class Compiler;

/// Loads NVRTC. Throws if it is missing or too old.
void load_compiler();

/// For the current GPU, with the plan's kernel cache.
Compiler compiler_for(const StageResources& resources);

/// Binds a Stage that transforms nothing, on the current GPU.
std::unique_ptr<BoundStage> bind_on_gpu(const Stage& stage, const StageResources& resources);

}  // namespace dtfft::detail
