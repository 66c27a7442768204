#pragma once

#include <dtfft/layout.hpp>
#include <dtfft/options.hpp>
#include <string_view>
#include <vector>

#include "geometry/decomposition.hpp"
#include "geometry/view.hpp"

// Between the public Layout and a View, and the checks of a caller's Layouts.
namespace dtfft::detail {

using Ghosts = std::array<Ghost, 3>;

/// With its ghost cells. An empty Box has none.
Box grown(const Box& box, const Ghosts& ghosts);

Box box_of(const Layout& layout, Index batch);
View view_of(const Layout& layout, Index batch, int area);

/// The axis along which the elements of a Layout lie closest, and their distance on it.
struct FastestAxis {
  int axis = 0;
  Index step = 1;
};

FastestAxis fastest_axis_of(const Layout& layout);

/// A Layout without gaps but for the ghost cells. Its fastest axis takes at least `least_pitch` elements.
Layout dense_layout(const Box& box, const Order& order, const Ghosts& ghosts, Index least_pitch = 0);

/// Throws unless a caller's Layout lies within `extents` and its own `size`, and gives each element its own place.
void check_layout(const Layout& layout, const Point& extents, const Ghosts& ghosts, std::string_view whose);

/// Throws if the Box of `rank` overlaps another. The work is linear in the number of ranks.
void check_no_overlap(const Boxes& boxes, int rank, std::string_view space);

/// Throws unless Boxes that do not overlap cover `extents`.
void check_no_gap(const Boxes& boxes, const Point& extents, std::string_view space);

}  // namespace dtfft::detail
