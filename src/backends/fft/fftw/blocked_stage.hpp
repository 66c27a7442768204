#pragma once

#include "backends/bound_stage.hpp"

// The FFTW engine gathers a few lines or a plane into scratch memory, and transforms them from strided to contiguous
// lines, which FFTW does fastest. Its estimated plans are up to twice as slow as its measured ones. So one rank of a
// node measures at any effort, unless a Stage is tiny or its lines are very long, and shares the wisdom.
namespace dtfft::detail {

/// Binds a Stage that transforms one or two axes. It runs block by block, in one pass over memory.
std::unique_ptr<BoundStage> bind_blocked_stage(const Stage& stage, const StageResources& resources);

}  // namespace dtfft::detail
