#include "backends/fft/native_gpu/cost.hpp"

#include "backends/fft/native_gpu/lowering.hpp"

namespace dtfft::detail {
namespace {

/// The median passes of the two kernels, from benchmarks/kernels/line_sweep.txt and `dtfft bench`.
constexpr double passes_for_lines = 1.15;
constexpr double passes_for_planes = 1.9;

}  // namespace

StageCost native_gpu_cost(const EngineContext& /*context*/, const Stage& stage) {
  const bool is_split = !stage.temporaries.empty();
  const double passes = takes_planes(stage) ? passes_for_planes : (is_split ? 2 : 1) * passes_for_lines;
  return {.flops = flops_of(stage, stage.ffts(), stage.multiplier() == nullptr ? 0 : 1), .extra_passes = passes - 1};
}

}  // namespace dtfft::detail
