#include "backends/fft/cufft/cost.hpp"

#include <numeric>

#include "backends/fft/cufft/call.hpp"

namespace dtfft::detail {
namespace {

/// Passes over memory that cuFFT takes for one axis.
constexpr double contiguous_passes = 1.04;
constexpr double strided_passes = 1.15;

/// What a callback adds to a call, in passes. In single precision, a length with a prime factor above 3 loses more than
/// a Copy costs. Compare with `dtfft_benchmark variants --set fusion=callbacks --variant fusion=strides`.
constexpr double callback_passes_double = 0.05;
constexpr double callback_passes_single = 0.3;
constexpr double callback_passes_single_rough = 1.5;

bool has_factor_above_three(const AxisFft& fft) {
  return std::gcd(fft.length, Index{1} << 31) * std::gcd(fft.length, Index{1162261467} /* 3^19 */) != fft.length;
}

double passes_of(const Stage& stage) {
  const CufftCall call = CufftCall::of(stage);
  double callback = callback_passes_double;
  if (stage.input.element.precision == Precision::float32) {
    callback =
        std::ranges::any_of(call.ffts, has_factor_above_three) ? callback_passes_single_rough : callback_passes_single;
  }
  double passes = (loads_by_callback(stage) ? callback : 0) + (stores_by_callback(stage) ? callback : 0);
  for (const AxisFft& fft : call.ffts) {
    passes += call.in.location.stride[fft.axis] == 1 ? contiguous_passes : strided_passes;
  }
  return passes;
}

}  // namespace

StageCost cufft_cost(const EngineContext& /*context*/, const Stage& stage) {
  const auto products = static_cast<int>(std::ranges::distance(stage.steps) - std::ssize(stage.ffts()));
  return {.flops = flops_of(stage, stage.ffts(), products), .extra_passes = passes_of(stage) - 1};
}

}  // namespace dtfft::detail
