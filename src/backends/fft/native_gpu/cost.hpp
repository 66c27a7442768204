#pragma once

#include "backends/fft/engine.hpp"

namespace dtfft::detail {

StageCost native_gpu_cost(const EngineContext& context, const Stage& stage);

}  // namespace dtfft::detail
