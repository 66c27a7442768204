#include "backends/stage_runner.hpp"

#include <cmath>

#include "backends/device/runners.hpp"

namespace dtfft::detail {

const StageRunner& device_runner(Device device) { return device == Device::cuda ? gpu_runner() : host_runner(); }

double flops_of(const Stage& stage, const AxisFfts& ffts, int products) {
  constexpr double flops_per_product = 6;
  double per_element = flops_per_product * products;
  for (const AxisFft& fft : ffts) {
    per_element += 5 * std::log2(fft.length);
  }
  const Operand& counted = stage.input.element.complex ? stage.input : stage.output;
  return per_element * static_cast<double>(counted.box.volume()) * (counted.element.complex ? 1 : 0.5);
}

StageCost StageRunner::cost(const EngineContext& /*context*/, const Stage& stage) const {
  const auto pointwise_steps = std::ranges::distance(stage.steps) - std::ssize(stage.ffts());
  return {.flops = flops_of(stage, stage.ffts(), static_cast<int>(pointwise_steps))};
}

}  // namespace dtfft::detail
