#include "backends/fft/native_cpu/cache_blocks.hpp"

#include <algorithm>

#include "backends/device/host_copies.hpp"
#include "backends/fft/native_cpu/line_mover.hpp"

namespace dtfft::detail::cpu {
namespace {

/// Small planes go several to a block, so that the last tile of a plane is not mostly empty.
constexpr Index least_block_bytes = Index{128} << 10;

}  // namespace

CacheBlocks CacheBlocks::between(const Stage& stage, const AxisFft& first, const AxisFft& second, int threads) {
  // The second transform reads rows, which run the way that the output's do, if it has any.
  const int target = main_order(stage.output)[0];
  Order order = order_from({target == second.axis ? first.axis : target, first.axis});
  std::stable_partition(order.begin(), order.end(), [&](int axis) { return axis != second.axis; });
  const Box box = stage.input.box.with(first.axis, 0, first.forward() ? first.full() : first.length);
  CacheBlocks blocks(stage, {box, first.result(stage.input.element), {first.axis, second.axis}, order, second.axis},
                     threads);
  blocks.leave_out_dropped_modes(first.forward() ? first : second);
  const AxisFft& physical = first.forward() ? second : first;
  blocks.buffer_.views = clipped(blocks.buffer_.views, box.with(physical.axis, 0, physical.points()));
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

/// A block has whole cache lines of each side's fastest axis: two if it is made of lines, and so is small.
void CacheBlocks::choose_extents(const Stage& stage, const BufferForm& form, int threads) {
  const Index run = (form.whole_axes.size() == 1 ? 2 : 1) * cache_line_bytes / form.element.bytes();
  for (int axis = 0; axis < axis_count; ++axis) {
    if (std::ranges::count(form.whole_axes, axis) == 0) {
      const bool fastest = axis == sequence_[0] || axis == main_order(stage.output)[0];
      extents_[axis] = std::min(extents_[axis], fastest ? run : 1);
    }
  }
  const Index budget = std::min(least_block_bytes / form.element.bytes(), form.box.volume() / threads);
  for (const int axis : sequence_) {
    extents_[axis] = std::min(extents_[axis] * std::max<Index>(budget / product(extents_), 1), form.box.count[axis]);
    counts_[axis] = ceil_div(form.box.count[axis], extents_[axis]);
  }
}

void CacheBlocks::leave_out_dropped_modes(const AxisFft& fft) {
  if (fft.drops()) {
    const View all = buffer_.views[0];
    buffer_.views = {all.part(all.box.with(fft.axis, 0, fft.low))};
    if (fft.high > 0) {
      buffer_.views.push_back(all.part(all.box.with(fft.axis, fft.full() - fft.high, fft.high)));
    }
  }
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
