#pragma once

#include "backends/bound_stage.hpp"

namespace dtfft::detail::cpu {

/// Binds a Stage that transforms one or two axes. It makes one pass over memory.
std::unique_ptr<BoundStage> bind_swept_stage(const Stage& stage, ThreadPool& threads, SharedTables& tables);

}  // namespace dtfft::detail::cpu
