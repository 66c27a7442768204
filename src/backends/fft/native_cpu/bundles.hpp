#pragma once

#include <array>
#include <cstdint>
#include <utility>
#include <vector>

#include "geometry/stage.hpp"

namespace dtfft::detail::cpu {

/// The three axes that number the lines along a fourth. Neighbours on the first share a tile.
using LineAxes = std::array<int, 3>;

/// The elements of some lines that one View holds. Distances are in bytes.
struct LinePiece {
  Index first = 0;  ///< Along the line.
  Index count = 0;
  int area = 0;
  Index offset = 0;               ///< Of the line whose indices are all 0, if the View had it.
  Index step = 0;                 ///< From element to element.
  std::array<Index, 3> stride{};  ///< From line to line, along the LineAxes.
};

/// Where one Operand has the lines of a Bundle.
struct BundleSide {
  Element element;
  Element stored = element;  ///< The type in memory.
  std::vector<LinePiece> pieces{};
  std::vector<std::pair<Index, Index>> gaps{};  ///< The first element and the count of what is zero or dropped.
  std::vector<std::uint32_t> places{};          ///< If the pieces were joined, they count their elements in this table.
};

/// Lines that no View's edge separates.
struct Bundle {
  Box lines;  ///< It is one element long.
  BundleSide input;
  BundleSide output;
};

/// The same for any number of Operands.
struct ManySidedBundle {
  Box lines;
  std::vector<BundleSide> sides;
};

/// All lines of `whole` along `axis`, with a side for each Operand.
std::vector<ManySidedBundle> bundles_of(const Box& whole, const std::vector<const Operand*>& operands, int axis,
                                        const LineAxes& across);

/// The lines of a Stage along `axis` whose output is kept.
std::vector<Bundle> bundles_of(const Stage& stage, int axis, const LineAxes& across);

}  // namespace dtfft::detail::cpu
