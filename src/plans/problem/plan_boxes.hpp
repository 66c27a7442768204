#pragma once

#include <string>
#include <vector>

#include "geometry/decomposition.hpp"

namespace dtfft::detail {

/// How a plan has divided one space among its ranks.
struct SpaceBoxes {
  Point extents;
  Decomposition boxes;
  int pencil;   ///< Its axis, if the Boxes are the grid's own pencils.
  Order order;  ///< Of this rank's memory.
};

/// What `like` hands from one plan to another.
struct PlanBoxes {
  Dims physical_extents;
  Grid grid;
  int rank;
  std::vector<SpaceBoxes> spaces;
  std::string hash;  ///< Of all ranks' Boxes.
};

}  // namespace dtfft::detail
