#pragma once

#include "backends/bound_stage.hpp"
#include "kernels/compile/compiler.hpp"

namespace dtfft::detail {

constexpr const char* hermitian_source = "#include \"hermitian.cuh\"\n";

/// Binds a lowered Stage. Where cuFFT refuses the callbacks, kernels before and after it do their work.
std::unique_ptr<BoundStage> bind_cufft_call(const Stage& stage, const Compiler& compiler, SharedTables& tables);

}  // namespace dtfft::detail
