#pragma once

#include <span>

#include "backends/bound_stage.hpp"
#include "runtime/mpi/communicators.hpp"

// All of this engine that needs CUDA to be built.
namespace dtfft::detail {

/// Compiles the kernels that the ranks of a node are about to need, each once, on all of their cores. The
/// Stages may include Pointwise steps alone, whose kernels then take no time of their own. Collective.
void compile_line_kernels(std::span<const Stage* const> stages, const Communicators& ranks,
                          const StageResources& resources);

/// Chooses a kernel through the selector, and loads it on the current GPU.
std::unique_ptr<BoundStage> bind_line_kernel(const Stage& stage, const StageResources& resources);

}  // namespace dtfft::detail
