#include "backends/fft/native_cpu/cost.hpp"

#include "backends/device/host_copies.hpp"
#include "backends/fft/line_costs.hpp"
#include "backends/fft/native_cpu/cache_blocks.hpp"
#include "backends/fft/native_cpu/field_fold.hpp"
#include "backends/fft/native_cpu/program_sides.hpp"
#include "kernels/fft/cpu/factoring.hpp"
#include "kernels/fft/cpu/tile_kernels.hpp"
#include "kernels/optimizer/butterfly_cost.hpp"

namespace dtfft::detail {
namespace {

/// The share of a CPU's typical time per operation that full vectors take, mostly while the memory is busy anyway.
/// `dtfft_benchmark variants --device cpu --profile` has the times that it was fitted to.
constexpr double time_per_flop = 0.7;

/// Bluestein's method takes two transforms of twice the length.
constexpr double convolution_flops = 4;

/// What a long line's two turns through a matrix cost for each element. It gives the forward steps of
/// `dtfft bench --device cpu --set transforms=dft,none` at 65536x64 and at 4096x1024 the ratio that they have on a
/// Xeon.
constexpr double matrix_flops = 130;

// For each element, from the steps of `dtfft_benchmark layouts --dims 256x256x256 --profile` on 16 cores of a Xeon.
constexpr double rows_flops = 4;          ///< A side's lines lie in rows, and so wait in the level 2 cache.
constexpr double turned_rows_flops = 16;  ///< The rows of the two sides cross, which takes another Sweep.
constexpr double thick_plane_flops = 8;   ///< Several planes pass through the cache together.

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

double flops_by_size(const Stage& stage) {
  double flops = 0;
  for (const AxisFft& fft : stage.ffts()) {
    flops += flops_of(stage, {fft}, 0) * share_outside_padding(stage.ffts(), fft) *
             (cpu::is_product_of_radices(fft.period()) ? 1 : convolution_flops);
  }
  return time_per_flop * flops;
}

/// The operations for one complex line, by the method that make_core_fft() takes for it.
// NOLINTNEXTLINE(misc-no-recursion)
double core_flops(Index length, bool is_long, const CpuCostWeights& weights) {
  const auto points = static_cast<double>(length);
  if (!is_long && cpu::is_product_of_radices(length)) {
    double each = 0;
    for (const int radix : cpu::radices_of(length)) {
      const bool is_looped = radix > cpu::largest_unrolled_radix;
      each += weights.step +
              (is_looped ? weights.looped_radix * radix : weights.instruction * butterfly_instructions(radix));
    }
    return each * points;
  }
  if (const Index rows = is_long ? cpu::matrix_rows(length) : 1; rows > 1) {
    const Index columns = length / rows;
    return static_cast<double>(columns) * core_flops(rows, false, weights) +
           static_cast<double>(rows) * core_flops(columns, false, weights) + matrix_flops * points;
  }
  const Index padded = cpu::convolution_length(length);
  return 2 * core_flops(padded, is_long, weights) + weights.step * (2 * points + static_cast<double>(padded));
}

/// What it costs for each element that a Stage moves parts of cache lines. Rows along y mostly come from the cache.
double moving_flops(const Stage& stage, const CpuCostWeights& weights) {
  const int axis = stage.ffts().back().axis;
  const Index line_bytes = stage.output.box.count[axis] * stage.output.element.bytes();
  const bool is_ragged = axis > 0 && line_bytes % cpu::cache_line_bytes != 0;
  const bool is_misaligned = axis == 2 && stride_alignment(stage, axis, cpu::cache_line_bytes) < cpu::cache_line_bytes;
  return (is_ragged ? weights.ragged_lines : 0) + (is_misaligned ? weights.misaligned_rows : 0);
}

/// What it costs for each element that the sides of a Stage lie otherwise than in the default layouts.
double layout_flops(const Stage& stage) {
  if (stage.input.views.empty() || stage.output.views.empty()) {
    return 0;
  }
  const Stage folded = cpu::FieldFold::of(stage).applied_to(stage);
  const int source = main_order(folded.input)[0];
  const int target = main_order(folded.output)[0];
  const AxisFfts& ffts = stage.ffts();
  const int sides_in_rows = (source == ffts.front().axis ? 0 : 1) + (target == ffts.back().axis ? 0 : 1);
  if (ffts.size() == 1) {
    const double both_in_rows = source == target ? rows_flops : turned_rows_flops;
    return sides_in_rows == 2 ? both_in_rows : 0;
  }
  const bool is_thick =
      folded.input.box != stage.input.box || !stage.steps.needs_whole(source) || !stage.steps.needs_whole(target);
  return sides_in_rows * rows_flops + (is_thick ? thick_plane_flops : 0);
}

double flops_by_length(const Stage& stage, const CpuCostWeights& weights) {
  const Operand& counted = stage.input.element.complex ? stage.input : stage.output;
  const double elements = static_cast<double>(counted.box.volume()) * (counted.element.complex ? 1 : 0.5);
  double flops = elements * (moving_flops(stage, weights) + layout_flops(stage));
  for (const AxisFft& fft : stage.ffts()) {
    const int parts = counted.element.complex && !fft.is_fourier() ? 2 : 1;
    const double lines = parts * static_cast<double>(counted.box.with(fft.axis, 0, 1).volume());
    const Index core = complex_length(fft);
    flops += lines * share_outside_padding(stage.ffts(), fft) * core_flops(core, cpu::is_long(core), weights);
  }
  return flops;
}

double transform_flops(const EngineContext& context, const Stage& stage, const CpuCostWeights& weights) {
  if (stage.ffts().empty()) {
    return 0;
  }
  return context.detail == CostDetail::sizes ? flops_by_size(stage) : flops_by_length(stage, weights);
}

/// About how many additions an operation is worth.
double flops_of_op(Op op) {
  constexpr double slow_flops = 8;
  constexpr double function_flops = 40;
  if (op == Op::divide || op == Op::sqrt || op == Op::hypot || op == Op::floor) {
    return slow_flops;
  }
  if ((op >= Op::exp && op <= Op::tanh) || op == Op::pow || op == Op::atan2) {
    return function_flops;
  }
  return is_arithmetic(op) ? 1 : 0;
}

double program_flops(const Pointwise& step) {
  auto each = static_cast<double>(step.program->reductions.size());
  for (const Instruction& instruction : step.program->instructions) {
    each += flops_of_op(instruction.op);
  }
  return time_per_flop * each * static_cast<double>(step.points.volume());
}

/// The planes of several fields outgrow the level 2 cache. Each is then written to the last cache and read from there,
/// at about twice the speed of memory.
double spilled_passes(const Stage& stage) {
  constexpr double passes_for_each_plane = 0.5;
  const Program& program = *stage.pointwise()->program;
  const std::vector<int> axes = axes_of(stage.ffts());
  if (axes.size() < 2 || program.is_per_field()) {
    return 0;
  }
  const Index arriving = stage.steps.ffts_before().empty() ? 0 : program.inputs;
  const Index leaving = stage.steps.ffts_after().empty() ? 0 : std::ssize(program.outputs);
  const AxisFft spectral = cpu::fft_to_program(stage, std::ranges::min(axes)).value();
  const AxisFft physical = cpu::fft_to_program(stage, std::ranges::max(axes)).value();
  const Index plane_bytes = spectral.slots * physical.points() * stage.input.element.real_bytes() *
                            (spectral.halves || stage.input.element.complex ? 2 : 1);
  if (std::max(arriving, leaving) * plane_bytes <= cpu::cached_buffer_bytes) {
    return 0;
  }
  const Index planes = stage.pointwise()->points.with(axes[0], 0, 1).with(axes[1], 0, 1).volume();
  const Index pass_bytes = stage.output.box.volume() * stage.output.element.bytes();
  return passes_for_each_plane * static_cast<double>((arriving + leaving) * planes * plane_bytes) /
         static_cast<double>(pass_bytes);
}

}  // namespace

StageCost native_cpu_cost(const EngineContext& context, const Stage& stage, const CpuCostWeights& weights) {
  const Pointwise* const step = stage.pointwise();
  if (step == nullptr) {
    return {.flops = transform_flops(context, stage, weights)};
  }
  return {.flops = transform_flops(context, cpu::before_program(stage), weights) + program_flops(*step) +
                   transform_flops(context, cpu::after_program(stage), weights),
          .extra_passes = spilled_passes(stage)};
}

}  // namespace dtfft::detail
