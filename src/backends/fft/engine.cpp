#include "backends/fft/engine.hpp"

#include <cmath>

namespace dtfft::detail {

std::vector<const FftEngine*> engines_of(Device device) {
  std::vector<const FftEngine*> engines{&fftw_engine(), &native_cpu_engine(), &native_gpu_engine(), &cufft_engine()};
  std::erase_if(engines, [&](const FftEngine* engine) { return engine->device() != device; });
  return engines;
}

double flops_of(const Stage& stage, const AxisFfts& ffts, int products) {
  constexpr double flops_per_product = 6;
  double per_element = flops_per_product * products;
  for (const AxisFft& fft : ffts) {
    per_element += 5 * std::log2(fft.length);
  }
  const Operand& counted = stage.input.element.complex ? stage.input : stage.output;
  return per_element * static_cast<double>(counted.box.volume()) * (counted.element.complex ? 1 : 0.5);
}

StageCost FftEngine::cost(const EngineContext& /*context*/, const Stage& stage) const {
  return {.flops = flops_of(stage, stage.ffts(), stage.multiplier() == nullptr ? 0 : 1)};
}

}  // namespace dtfft::detail
