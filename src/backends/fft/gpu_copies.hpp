#pragma once

#include "backends/fft/bound_stage.hpp"
#include "kernels/compile/compiler.hpp"

namespace dtfft::detail {

/// For the current GPU, with the plan's kernel cache.
Compiler compiler_for(const StageResources& resources);

/// Binds a Stage that only copies, on the current GPU.
std::unique_ptr<BoundStage> bind_gpu_copies(const Stage& stage, const StageResources& resources);

}  // namespace dtfft::detail
