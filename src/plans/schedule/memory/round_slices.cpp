#include "plans/schedule/memory/round_slices.hpp"

#include <algorithm>
#include <utility>

namespace dtfft::detail {

int slowest_long_axis(const Order& order, const Box& box) {
  const auto is_long = [&](int axis) { return axis != batch_axis && box.count[axis] > 1; };
  const auto found = std::find_if(order.rbegin(), order.rend(), is_long);
  return found == order.rend() ? batch_axis : *found;
}

ByteRange bytes_of_slice(const Schedule& schedule, const View& array, const Slice& slice) {
  return bytes_spanned(array.part(slice.of(array.box)), schedule.areas[array.location.area].element);
}

std::vector<Stage> stages_for_slice(const StageChain& chain, StageRange range, const Slice& slice, int rank,
                                    Views input, const Views& output, Schedule& schedule) {
  std::vector<Stage> stages;
  for (std::size_t i = range.first; i < range.last; ++i) {
    const StageGap gap = chain.gap_after(i);
    const Views between{schedule.add_temporary(slice.of(gap.from.after[rank]), gap.order, gap.element)};
    stages.push_back(chain.stage_for(i, std::exchange(input, between), between, slice));
  }
  stages.push_back(chain.stage_for(range.last, input, output, slice));
  return stages;
}

}  // namespace dtfft::detail
