#pragma once

namespace dtfft::detail {

/// What orders the tiles of a plane kernel. Both sides compile this file.
struct PlaneOrder {
  unsigned* counts;  ///< Zero at the launch: the next ticket, and then the finished first tiles of each plane.
  unsigned planes;
  unsigned first_tiles;   ///< In a plane, along the first axis.
  unsigned second_tiles;  ///< Likewise.
  unsigned lag;           ///< The second tiles by which that axis trails. It is at least one plane's.
};

}  // namespace dtfft::detail
