#pragma once

#include "backends/bound_stage.hpp"

// A formula on the CPU. A ProgramSweep loads the same lines of all fields and arrays, transforms them, runs the Program
// in the interpreter of kernels/interpreter, and transforms its results. If the Stage has a second axis, a plane of
// each field waits in a buffer.
namespace dtfft::detail::cpu {

/// Whether a Pointwise step and the transforms around it are faster as one Stage than apart.
bool gains_by_fusing(const StageSteps& steps, Element spectral);

/// Binds a Stage with a Pointwise step, and up to two transforms on either side of it. It makes one pass over memory.
std::unique_ptr<BoundStage> bind_program_stage(const Stage& stage, ThreadPool& threads, SharedTables& tables);

}  // namespace dtfft::detail::cpu
