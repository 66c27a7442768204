#pragma once

#include <vector>

#include "backends/fft/engine.hpp"

namespace dtfft::detail {

/// Splits a Stage into cuFFT calls, pointwise steps and Copies.
std::vector<Stage> lower_for_cufft(const EngineContext& context, const Stage& stage, Schedule& schedule);

/// Whether cuFFT can run a Stage from the input to the output also when the two are one buffer.
bool cufft_runs_in_place(const Stage& stage, Fusion fusion);

}  // namespace dtfft::detail
