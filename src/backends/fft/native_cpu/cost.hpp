#pragma once

#include "backends/fft/engine.hpp"

namespace dtfft::detail {

StageCost native_cpu_cost(const EngineContext& context, const Stage& stage);

}  // namespace dtfft::detail
