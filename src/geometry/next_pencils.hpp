#pragma once

#include <optional>

#include "geometry/decomposition.hpp"

namespace dtfft::detail {

/// The pencils along `axis` that are cheapest to reach from the pencils `from`, however those are numbered and cut:
/// each rank exchanges within its own row, and keeps its share. If they can, they also make the way on to `goal` an
/// exchange within columns. Nothing if `from` are not pencils along another axis, on a grid of this shape.
std::optional<Decomposition> next_pencils(const Decomposition& from, int axis, const Point& extents, Grid grid,
                                          const Decomposition* goal);

}  // namespace dtfft::detail
