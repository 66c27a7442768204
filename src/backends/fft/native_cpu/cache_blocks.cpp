#include "backends/fft/native_cpu/cache_blocks.hpp"

#include <algorithm>

#include "backends/device/host_copies.hpp"
#include "backends/fft/line_costs.hpp"
#include "backends/fft/native_cpu/line_mover.hpp"

namespace dtfft::detail::cpu {
namespace {

/// Small planes go several to a block, so that the last tile of a plane is not mostly empty.
constexpr Index least_block_bytes = Index{128} << 10;

/// About what one core may expect of the last cache.
constexpr Index largest_thick_block_bytes = Index{20} << 20;

}  // namespace

CacheBlocks CacheBlocks::between(const Stage& stage, const AxisFft& first, const AxisFft& second, int threads,
                                 const FieldFold& fold) {
  // The second transform reads rows, which run the way that the output's do, if it has any.
  const int target = main_order(stage.output)[0];
  Order order = order_from({target == second.axis ? first.axis : target, first.axis});
  std::stable_partition(order.begin(), order.end(), [&](int axis) { return axis != second.axis; });
  const Box box = stage.input.box.with(
      first.axis, 0, (first.forward() ? first.full() : first.length) * fold.fields_along(first.axis).count);
  CacheBlocks blocks(stage, {box, first.result(stage.input.element), {first.axis, second.axis}, order, second.axis},
                     threads);
  const bool alternate = fold.axis == first.axis ? fold.fields.alternate_in_output : fold.fields.alternate_in_input;
  const AxisFft& spectral = first.forward() ? first : second;
  const AxisFft& physical = first.forward() ? second : first;
  if (spectral.drops()) {
    blocks.keep_only(spectral.axis, {{0, spectral.low}, {spectral.full() - spectral.high, spectral.high}},
                     fold.fields_along(spectral.axis).count, alternate);
  }
  if (physical.points() < physical.length) {
    blocks.keep_only(physical.axis, {{0, physical.points()}}, fold.fields_along(physical.axis).count, alternate);
  }
  blocks.are_planes_ = product(blocks.extents_) == box.count[first.axis] * box.count[second.axis];
  return blocks;
}

CacheBlocks CacheBlocks::before_output(const Stage& stage, int axis, int threads) {
  const Order order = order_from({axis});
  return {stage, {stage.output.box, stage.output.element, {axis}, order, order[1]}, threads};
}

CacheBlocks::CacheBlocks(const Stage& stage, const BufferForm& form, int threads)
    : buffer_{form.box, form.element, {}}, extents_(form.box.count), sequence_(main_order(stage.input)) {
  choose_extents(stage, form, threads);
  const Index line = cache_line_bytes / form.element.bytes();
  Location location{.area = buffer_area};
  Index step = 1;
  for (const int axis : form.order) {
    location.stride[axis] = axis == form.padded && step > 2 * line ? (ceil_div(step, line) | 1) * line : step;
    step = location.stride[axis] * extents_[axis];
  }
  buffer_.views = {{form.box, location}};
  buffer_bytes_ = round_up(step * form.element.bytes(), cache_line_bytes);
}

/// A block has two cache lines of each side's fastest axis, or one if that would make it too large. Planes take more
/// where their rows begin within cache lines, since those at the ends are moved twice.
void CacheBlocks::choose_extents(const Stage& stage, const BufferForm& form, int threads) {
  const bool crosses_ragged_rows =
      form.whole_axes.size() > 1 && stride_alignment(stage, form.whole_axes[0], cache_line_bytes) < cache_line_bytes;
  for (Index run_bytes = (crosses_ragged_rows ? 8 : 2) * cache_line_bytes; run_bytes >= cache_line_bytes;
       run_bytes /= 2) {
    for (int axis = 0; axis < axis_count; ++axis) {
      Index run = std::ranges::count(form.whole_axes, axis) == 0 ? 1 : form.box.count[axis];
      for (const Operand* side : {&stage.input, &stage.output}) {
        run = axis == main_order(*side)[0] ? std::max(run, run_bytes / side->element.bytes()) : run;
      }
      extents_[axis] = std::min(run, form.box.count[axis]);
    }
    if (product(extents_) * form.element.bytes() <= largest_thick_block_bytes) {
      break;
    }
  }
  const Index budget = std::min(least_block_bytes / form.element.bytes(), form.box.volume() / threads);
  for (const int axis : sequence_) {
    extents_[axis] = std::min(extents_[axis] * std::max<Index>(budget / product(extents_), 1), form.box.count[axis]);
    counts_[axis] = ceil_div(form.box.count[axis], extents_[axis]);
  }
}

/// Each range is a first element and a count. The axis holds so many `fields`, whose points may `alternate`.
void CacheBlocks::keep_only(int axis, const std::vector<std::pair<Index, Index>>& ranges, int fields, bool alternate) {
  const Box& box = buffer_.box;
  const int together = alternate ? fields : 1;
  Views kept;
  for (int field = 0; field < fields; field += together) {
    const Index origin = field * box.count[axis] / fields;
    for (const auto& [first, count] : ranges) {
      std::ranges::move(clipped(buffer_.views, box.with(axis, origin + first * together, count * together)),
                        std::back_inserter(kept));
    }
  }
  buffer_.views = std::move(kept);
}

Box CacheBlocks::block(Index number) const {
  Box block{buffer_.box.start, extents_};
  for (const int axis : sequence_) {
    block.start[axis] += number % counts_[axis] * extents_[axis];
    number /= counts_[axis];
  }
  return block;
}

Index CacheBlocks::offset_of(const Box& block) const {
  return buffer_.views[0].part(block).location.offset * buffer_.element.bytes();
}

}  // namespace dtfft::detail::cpu
