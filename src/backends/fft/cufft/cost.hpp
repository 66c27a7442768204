#pragma once

#include "backends/fft/engine.hpp"

namespace dtfft::detail {

StageCost cufft_cost(const EngineContext& context, const Stage& stage);

}  // namespace dtfft::detail
