#include "plans/schedule/route/slicing.hpp"

namespace dtfft::detail {

bool can_be_sliced(const GlobalStage& stage, int axis) { return !stage.steps.needs_whole(axis); }

int slicing_axis(const GlobalStage& stage, const Order& order, int slices) {
  const Point count = stage.before[0].count;
  int best = batch_axis;
  Index best_count = can_be_sliced(stage, batch_axis) ? count[batch_axis] : 0;
  for (const int axis : order) {
    if (axis != stage.pencil && can_be_sliced(stage, axis) && count[axis] >= std::min<Index>(slices, best_count)) {
      best = axis;
      best_count = count[axis];
    }
  }
  return best;
}

std::size_t last_on_same_ranks(std::span<const GlobalStage> stages, std::size_t first) {
  std::size_t last = first;
  while (last + 1 < stages.size() && !stages[last].sends_to(stages[last + 1])) {
    ++last;
  }
  return last;
}

std::size_t last_sliced_along(std::span<const GlobalStage> stages, std::size_t first, int axis) {
  if (!can_be_sliced(stages[first], axis)) {
    return first;
  }
  std::size_t last = first;
  while (last + 1 < stages.size() && !stages[last].sends_to(stages[last + 1]) &&
         can_be_sliced(stages[last + 1], axis)) {
    ++last;
  }
  return last;
}

}  // namespace dtfft::detail
