#pragma once

#include "backends/bound_stage.hpp"

namespace dtfft::detail::cpu {

/// Whether a Pointwise step and the transforms around it are faster as one Stage than apart.
bool gains_by_fusing(const StageSteps& steps, Element spectral);

/// Binds a Stage with a Pointwise step, and up to two transforms on either side of it. It makes one pass over memory.
std::unique_ptr<BoundStage> bind_program_stage(const Stage& stage, ThreadPool& threads, SharedTables& tables);

}  // namespace dtfft::detail::cpu
