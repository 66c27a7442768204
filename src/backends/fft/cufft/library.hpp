#pragma once

#include <dtfft/system.hpp>
#include <memory>
#include <vector>

#include "backends/bound_stage.hpp"

// All of this engine that needs CUDA to be built.
namespace dtfft::detail {

/// Throws if it is missing or too old.
void load_cufft_library();

/// Binds a Stage that lower_for_cufft() gave, on the current GPU.
std::unique_ptr<BoundStage> bind_cufft_stage(const Stage& stage, const StageResources& resources);

/// CUDA, cuFFT and NVRTC. It loads nothing.
std::vector<Component> gpu_libraries();

}  // namespace dtfft::detail
