#include "advisor/search.hpp"

#include <algorithm>
#include <limits>
#include <set>
#include <utility>

namespace dtfft::detail {
namespace {

/// Branch and bound. Axes that are still open count with their shortest length and their cheapest cost, and as the
/// lengths ascend, a loop ends at the first whose bound is too slow.
class Search {
 public:
  Search(const SearchSpace& space, const QuickModel& model, std::size_t count)
      : space_(space), model_(model), count_(count) {
    for (std::size_t axis = 0; axis < 3; ++axis) {
      cheapest_[axis] = std::numeric_limits<double>::infinity();
      for (const Index length : space.lengths[axis]) {
        cheapest_[axis] = std::min(cheapest_[axis], model.least_cost(axis, length));
      }
    }
  }

  std::vector<AxisLengths> run() {
    descend(0, {space_.lengths[0].front(), space_.lengths[1].front(), space_.lengths[2].front()}, cheapest_);
    std::vector<AxisLengths> shapes;
    shapes.reserve(best_.size());
    for (const auto& entry : best_) {
      shapes.push_back(entry.second);
    }
    return shapes;
  }

 private:
  void descend(std::size_t axis, AxisLengths shape, const std::array<double, 3>& bound) {  // NOLINT(misc-no-recursion)
    const std::vector<Index>& lengths = space_.lengths[axis];
    const bool tied = axis > 0 && axis < space_.equal_axes;
    for (std::size_t i = first_length(axis, shape, tied); i < lengths.size(); ++i) {
      shape[axis] = lengths[i];
      if ((tied && shape[axis] != shape[0]) || points_of(shape) > space_.most_points ||
          model_.seconds(shape, bound) >= cutoff_) {
        return;
      }
      std::array<double, 3> costs = bound;
      costs[axis] = model_.cost(axis, shape);
      if (axis < 2) {
        descend(axis + 1, shape, costs);
      } else if (points_of(shape) >= space_.least_points) {
        offer(shape, model_.seconds(shape, costs));
      }
    }
  }

  /// The place of the shortest length that the axes after this one can make up for.
  [[nodiscard]] std::size_t first_length(std::size_t axis, AxisLengths shape, bool tied) const {
    for (std::size_t open = axis + 1; open < 3; ++open) {
      shape[open] = space_.lengths[open].back();
    }
    const std::vector<Index>& lengths = space_.lengths[axis];
    const auto first = std::partition_point(lengths.begin(), lengths.end(), [&](Index length) {
      shape[axis] = length;
      return tied ? length < shape[0] : points_of(shape) < space_.least_points;
    });
    return static_cast<std::size_t>(first - lengths.begin());
  }

  void offer(const AxisLengths& shape, double seconds) {
    if (seconds >= cutoff_) {
      return;
    }
    best_.emplace(seconds, shape);
    if (best_.size() > count_) {
      best_.erase(std::prev(best_.end()));
      cutoff_ = best_.rbegin()->first;
    }
  }

  const SearchSpace& space_;
  const QuickModel& model_;
  std::size_t count_;
  std::array<double, 3> cheapest_{};
  std::set<std::pair<double, AxisLengths>> best_;
  double cutoff_ = std::numeric_limits<double>::infinity();
};

}  // namespace

double points_of(const AxisLengths& shape) {
  return static_cast<double>(shape[0]) * static_cast<double>(shape[1]) * static_cast<double>(shape[2]);
}

std::vector<AxisLengths> fastest_shapes(const SearchSpace& space, const QuickModel& model, std::size_t count) {
  return Search(space, model, count).run();
}

}  // namespace dtfft::detail
