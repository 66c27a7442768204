#pragma once

#include "backends/bound_stage.hpp"

// The native CPU engine works on tiles, which kernels/fft/cpu/tile_kernels.hpp describes, with the same butterflies as
// the GPU. Its FFT leaves the digits reversed, and the kernels find each element through a table. A Sweep takes the
// lines of one axis through their tiles, and streams a large output past the cache. Two axes share a pass, through a
// plane that stays in cache.
namespace dtfft::detail::cpu {

/// Binds a Stage that transforms one or two axes. It makes one pass over memory.
std::unique_ptr<BoundStage> bind_swept_stage(const Stage& stage, ThreadPool& threads, SharedTables& tables);

}  // namespace dtfft::detail::cpu
