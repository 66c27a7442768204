#include "geometry/next_pencils.hpp"

#include <map>
#include <utility>

namespace dtfft::detail {
namespace {

using Row = std::vector<int>;

/// Whether the Boxes of a row's ranks follow each other along an axis, in some order, and cover it.
bool cover(const Decomposition& boxes, Row row, int axis, Index extent) {
  std::ranges::sort(row, {}, [&](int rank) { return boxes[rank].start[axis]; });
  Index covered = 0;
  for (const int rank : row) {
    if (boxes[rank].empty() || boxes[rank].start[axis] != covered) {
      return false;
    }
    covered = boxes[rank].end(axis);
  }
  return covered == extent;
}

}  // namespace

std::optional<Decomposition> next_pencils(const Decomposition& from, int axis, const Point& extents, Grid grid,
                                          const Decomposition* goal) {
  // The axis that is whole now gets split, and each rank keeps its range of the third.
  const int split = from.holds_whole((axis + 1) % 3, extents[(axis + 1) % 3]) ? (axis + 1) % 3 : (axis + 2) % 3;
  const int kept = 3 - axis - split;
  if (grid.p == 1 || grid.q == 1 || !from.holds_whole(split, extents[split])) {
    return std::nullopt;
  }
  std::map<std::pair<Index, Index>, Row> rows;
  for (int rank = 0; rank < from.ranks(); ++rank) {
    rows[{from[rank].start[kept], from[rank].count[kept]}].push_back(rank);
  }
  Boxes boxes(from.ranks());
  for (auto& [range, row] : rows) {
    const Index size = std::ssize(row);
    if ((size != grid.p && size != grid.q) || !cover(from, row, axis, extents[axis])) {
      return std::nullopt;
    }
    std::ranges::sort(row, {}, [&](int rank) { return from[rank].start[axis]; });
    const bool follows_goal = goal != nullptr && cover(*goal, row, split, extents[split]);
    for (Index place = 0; place < size; ++place) {
      const int rank = row[place];
      const Box all = from[rank].with(axis, 0, extents[axis]);
      const Box box = follows_goal ? all.with(split, (*goal)[rank].start[split], (*goal)[rank].count[split])
                                   : all.part(split, place, size);
      boxes[rank] = box.empty() ? Box{} : box;
    }
  }
  return Decomposition(std::move(boxes));
}

}  // namespace dtfft::detail
