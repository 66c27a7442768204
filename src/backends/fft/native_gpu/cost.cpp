#include "backends/fft/native_gpu/cost.hpp"

#include <algorithm>
#include <cmath>

#include "backends/fft/line_costs.hpp"
#include "backends/fft/native_gpu/lowering.hpp"
#include "kernels/fft/common/twiddles.hpp"
#include "kernels/optimizer/butterfly_cost.hpp"
#include "kernels/optimizer/line_optimizer.hpp"
#include "kernels/optimizer/plane_optimizer.hpp"

namespace dtfft::detail {
namespace {

/// The median passes of the two kernels, from benchmarks/kernels/line_sweep.txt and `dtfft bench`.
constexpr double passes_for_lines = 1.15;
constexpr double passes_for_planes = 1.9;

/// The median of typical_line_score() over the smooth lengths of a 3D field.
constexpr double usual_line_score = 0.63;

/// The score is exponential in its terms, and so exaggerates those of a tile of one line, as at 512x8191x16.
constexpr double largest_penalty = 5;

/// With more instructions for each byte than any smooth length has, memory hides little of the rest. Both are read off
/// the large primes in benchmarks/kernels/length_sweep.txt.
constexpr double hidden_instructions = 6;
constexpr double passes_per_unhidden_instruction = 0.06;

bool is_split(const Stage& stage) { return !stage.temporaries.empty(); }

double usual_passes(const Stage& stage) {
  if (takes_planes(stage)) {
    return passes_for_planes;
  }
  return (is_split(stage) ? 2 : 1) * passes_for_lines;
}

/// What one kernel takes to move the lines along an axis.
double moving_passes(const Stage& stage, int axis, double score, const GpuCostWeights& weights) {
  const double penalty = std::min(1 / score - 1, largest_penalty);
  return weights.pass + weights.misalignment * gpu_misalignment(stage, axis) + weights.penalty * penalty;
}

/// The instructions of the butterflies of one line.
double instructions_of(const AxisFft& fft, Precision precision) {
  const Index core = complex_length(fft);
  const auto values = static_cast<double>(core);
  if (!has_factors_up_to(largest_prime_radix, core)) {  // Two transforms of about twice the length.
    return 4 * values * std::log2(2 * values) * butterfly_instructions(2);
  }
  const bool is_mirrored = !mirrored_radices({line_kind(fft), static_cast<int>(fft.length), precision}).empty();
  return butterfly_instructions(core) * values / (is_mirrored ? 2 : 1);
}

/// What the arithmetic of one transform adds, since a kernel does not hide all of it.
double computing_passes(const Stage& stage, const AxisFft& fft, const GpuCostWeights& weights) {
  const double real_bytes = Element{stage.input.element.precision, false}.bytes();
  const double reals_in_a_line = (fft.is_fourier() && !fft.halves ? 2.0 : 1.0) * static_cast<double>(fft.length);
  const double per_byte = instructions_of(fft, stage.input.element.precision) / reals_in_a_line / real_bytes;
  return weights.instruction * per_byte +
         passes_per_unhidden_instruction * std::max(0.0, per_byte - hidden_instructions) +
         (is_odd_and_real(fft) ? weights.odd_and_real / real_bytes : 0);
}

double passes_by_length(const EngineContext& context, const Stage& stage, const GpuCostWeights& weights) {
  double passes = 0;
  for (const AxisFft& fft : stage.ffts()) {
    passes += computing_passes(stage, fft, weights);
  }
  const int axis = stage.ffts().front().axis;
  if (takes_planes(stage)) {
    const PlaneList planes = PlaneList::of(stage).value();
    for (const LineList& lines : planes.axes) {
      passes += moving_passes(stage, lines.axis, typical_line_score(lines, context.gpu), weights);
    }
    return passes * time_in_one_launch;
  }
  if (is_split(stage)) {
    return passes + 2 * moving_passes(stage, axis, usual_line_score, weights);
  }
  if (context.detail == CostDetail::lengths) {
    return passes + moving_passes(stage, axis, usual_line_score, weights);
  }
  return passes + moving_passes(stage, axis, typical_line_score(line_passes(stage).front(), context.gpu), weights);
}

}  // namespace

StageCost native_gpu_cost(const EngineContext& context, const Stage& stage, const GpuCostWeights& weights) {
  const double passes =
      context.detail == CostDetail::sizes ? usual_passes(stage) : passes_by_length(context, stage, weights);
  return {.flops = flops_of(stage, stage.ffts(), stage.pointwise() == nullptr ? 0 : 1), .extra_passes = passes - 1};
}

}  // namespace dtfft::detail
