#pragma once

#include "backends/fft/engine.hpp"

// The cost of a length in cuFFT counts its launches, an idea that comes from cuFFTAdvisor.
namespace dtfft::detail {

StageCost cufft_cost(const EngineContext& context, const Stage& stage);

}  // namespace dtfft::detail
