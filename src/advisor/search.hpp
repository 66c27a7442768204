#pragma once

#include <array>
#include <vector>

#include "advisor/quick_model.hpp"

namespace dtfft::detail {

/// The shapes among which to search.
struct SearchSpace {
  std::array<std::vector<Index>, 3> lengths;  ///< Ascending, and not empty.
  std::size_t equal_axes = 1;                 ///< So many of the first axes have one length.
  double least_points = 0;
  double most_points = 0;
};

double points_of(const AxisLengths& shape);

/// The `count` shapes that the model finds fastest, best first. It skips only shapes that cannot be among them.
std::vector<AxisLengths> fastest_shapes(const SearchSpace& space, const QuickModel& model, std::size_t count);

}  // namespace dtfft::detail
