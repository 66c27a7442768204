#pragma once

#include "backends/fft/bound_stage.hpp"
#include "kernels/compile/compiler.hpp"

namespace dtfft::detail {

/// Binds a Stage that has a CufftCall. Where cuFFT refuses the callbacks, kernels before and after it do their work.
std::unique_ptr<BoundStage> bind_cufft_call(const Stage& stage, const Compiler& compiler);

}  // namespace dtfft::detail
