#include "backends/fft/native_cpu/cost.hpp"

#include "kernels/fft/cpu/factoring.hpp"

namespace dtfft::detail {
namespace {

/// The share of a CPU's typical time per operation that full vectors take, mostly while the memory is busy anyway.
/// `dtfft_benchmark variants --device cpu --profile` has the times that it was fitted to.
constexpr double time_per_flop = 0.7;

/// Bluestein's method takes two transforms of twice the length.
constexpr double convolution_flops = 4;

/// The share of a Stage's lines that one of its FFTs transforms. It skips the padding of axes that are physical by
/// then.
double share_outside_padding(const AxisFfts& ffts, const AxisFft& fft) {
  double share = 1;
  for (const AxisFft& other : ffts) {
    if (other.axis != fft.axis && (other.forward() ? &other > &fft : &other < &fft)) {
      share *= static_cast<double>(other.points()) / static_cast<double>(other.length);
    }
  }
  return share;
}

}  // namespace

StageCost native_cpu_cost(const EngineContext& /*context*/, const Stage& stage) {
  double flops = flops_of(stage, {}, stage.multiplier() == nullptr ? 0 : 1);
  for (const AxisFft& fft : stage.ffts()) {
    flops += flops_of(stage, {fft}, 0) * share_outside_padding(stage.ffts(), fft) *
             (cpu::is_product_of_radices(fft.period()) ? 1 : convolution_flops);
  }
  return {.flops = time_per_flop * flops};
}

}  // namespace dtfft::detail
