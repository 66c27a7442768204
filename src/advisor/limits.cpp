#include "advisor/limits.hpp"

#include <algorithm>
#include <climits>
#include <cmath>
#include <set>

#include "advisor/lengths.hpp"
#include "support/fail.hpp"
#include "support/names.hpp"
#include "support/text.hpp"

namespace dtfft::detail {
namespace {

constexpr int most_candidates = 1000;
constexpr Index longest_length = Index{1} << 61;  // Twice the next power of two still fits an Index.

void check_dims(const Dims& dims) {
  if (dims.empty() || dims.size() > 3) {
    refuse("advice needs one to three sizes, but {} were given.", dims.size());
  }
  Index points = 1;
  for (const Index length : dims) {
    if (length < 1) {
      refuse("size {} in {} is below 1. Every axis needs at least one point.", length, dims_text(dims));
    }
    if (length > longest_length || __builtin_mul_overflow(points, length, &points)) {
      refuse("{} is too large: its number of points overflows a 64-bit index.", dims_text(dims));
    }
  }
}

void check_options(const AdviceOptions& options) {
  if (options.count < 1 || options.count > most_candidates) {
    refuse("count is {}, but must be from 1 to {}.", options.count, most_candidates);
  }
  if (std::isnan(options.max_change) || options.max_change < 0) {
    refuse("max_change is {}, but must be a percentage of 0 or more. Use crop for smaller sizes.", options.max_change);
  }
  if (options.max_memory < 0) {
    refuse("max_memory is {}, but must be a number of bytes, or 0 for no limit.", options.max_memory);
  }
  if (options.batch < 1 || options.batch > INT_MAX) {
    refuse("batch is {}, but must be from 1 to {}.", options.batch, INT_MAX);
  }
  if (options.machine.ranks < 1) {
    refuse("the machine has {} ranks, but needs at least 1.", options.machine.ranks);
  }
}

}  // namespace

Limits::Limits(const Dims& dims, const AdviceOptions& options) : axes_(dims.size()), reorder_(options.reorder) {
  check_dims(dims);
  check_options(options);
  std::copy(dims.begin(), dims.end(), given_.begin());
  for (std::size_t axis = 0; axis < 3; ++axis) {
    space_.lengths[axis] = options.fixed[axis] ? std::vector{given_[axis]} : nearby_lengths(given_[axis], options.crop);
  }
  if (options.square) {
    make_square(options);
  }
  for (std::size_t axis = 0; axis < 3; ++axis) {
    nearest_[axis] = options.crop ? space_.lengths[axis].back() : space_.lengths[axis].front();
  }
  const double slack = points_of(given_) * (options.max_change / 100 + 1e-14);  // A change of just the limit is in.
  space_.least_points = points_of(given_) - slack;
  space_.most_points = points_of(given_) + slack;
  if (points_of(nearest_) < space_.least_points || points_of(nearest_) > space_.most_points) {
    refuse("no {} size is within the max change of {}% from {}. The nearest is {}, a change of {:+.3g}%.",
           options.square ? "square" : "fast", options.max_change, dims_text(dims), dims_text(dims_of(nearest_)),
           change_of(nearest_));
  }
  for (std::size_t axis = 0; axis < 3; ++axis) {
    std::erase_if(space_.lengths[axis], [&](Index length) {
      AxisLengths shape = nearest_;
      shape[axis] = length;
      return points_of(shape) < space_.least_points || points_of(shape) > space_.most_points;
    });
  }
}

void Limits::make_square(const AdviceOptions& options) {
  const Dims dims = dims_of(given_);
  const auto [shortest, longest] = std::minmax_element(dims.begin(), dims.end());
  const Index start = options.crop ? *shortest : *longest;
  std::vector<Index> lengths = nearby_lengths(start, options.crop);
  const Index nearest = options.crop ? lengths.back() : lengths.front();
  for (std::size_t axis = 0; axis < axes_; ++axis) {
    if (!options.fixed[axis]) {
      continue;
    }
    if (given_[axis] != start) {
      refuse("{} cannot be {} to a square size while {} is fixed at {}. Without that limit the nearest is {}.",
             dims_text(dims), options.crop ? "cropped" : "padded", axis_names[axis], given_[axis],
             dims_text(Dims(axes_, nearest)));
    }
    lengths = {start};
  }
  std::fill_n(space_.lengths.begin(), axes_, lengths);
  space_.equal_axes = axes_;
}

Dims Limits::dims_of(const AxisLengths& shape) const {
  return {shape.begin(), shape.begin() + static_cast<std::ptrdiff_t>(axes_)};
}

double Limits::change_of(const AxisLengths& shape) const {
  return 100 * (points_of(shape) - points_of(given_)) / points_of(given_);
}

std::vector<Arrangement> Limits::fastest(const QuickModel& model, std::size_t count, double most_points) const {
  SearchSpace space = space_;
  space.most_points = std::min(space.most_points, most_points);
  std::vector<std::pair<double, Arrangement>> found;
  std::array<int, 3> order{0, 1, 2};
  do {
    for (std::size_t axis = 0; axis < 3; ++axis) {
      space.lengths[axis] = space_.lengths[static_cast<std::size_t>(order[axis])];
    }
    const double handicap = std::is_sorted(order.begin(), order.end()) ? 1 : clear_gain;
    for (const AxisLengths& shape : fastest_shapes(space, model, count)) {
      found.push_back({handicap * model.seconds(shape), {shape, order}});
    }
  } while (reorder_ && std::next_permutation(order.begin(), order.begin() + static_cast<std::ptrdiff_t>(axes_)));
  std::stable_sort(found.begin(), found.end(), [](const auto& a, const auto& b) { return a.first < b.first; });

  std::vector<Arrangement> best;
  std::set<AxisLengths> seen;
  for (const auto& entry : found) {
    AxisLengths lengths = entry.second.shape;
    if (reorder_) {
      std::sort(lengths.begin(), lengths.end());  // Only the best order of the same lengths is of use.
    }
    if (best.size() < count && seen.insert(lengths).second) {
      best.push_back(entry.second);
    }
  }
  return best;
}

}  // namespace dtfft::detail
