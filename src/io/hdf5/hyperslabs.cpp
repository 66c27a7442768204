#include "io/hdf5/hyperslabs.hpp"

#include <algorithm>
#include <functional>
#include <numeric>
#include <optional>
#include <utility>

namespace dtfft::detail {
namespace {

using Grids = std::vector<const ChunkGrid*>;

/// If a cut before the element `place` goes through a chunk, that chunk's upper or lower edge. Otherwise `place`.
Index past_chunk(const ChunkGrid& grid, std::size_t axis, Index place, bool upwards) {
  if (place <= grid.box.start[axis] || place >= grid.box.end(axis)) {
    return place;
  }
  const Index depth = (place - grid.origin[axis]) % grid.period[axis];
  if (depth == 0 || depth >= grid.reach[axis]) {
    return place;
  }
  return upwards ? std::min(place - depth + grid.reach[axis], grid.box.end(axis))
                 : std::max(place - depth, grid.box.start[axis]);
}

/// A place near the middle of an axis at which a cut goes through no chunk.
std::optional<Index> free_place(const Hyperslab& slab, std::size_t axis, const Grids& grids) {
  for (const bool upwards : {false, true}) {
    for (Index place = slab.start[axis] + slab.count[axis] / 2; slab.start[axis] < place && place < slab.end(axis);) {
      const Index tried = place;
      for (const ChunkGrid* grid : grids) {
        place = past_chunk(*grid, axis, place, upwards);
      }
      if (place == tried) {
        return place;
      }
    }
  }
  return std::nullopt;
}

struct Cutter {
  AxisOrder axes;
  Index limit = 0;
  bool unbroken = false;
  std::vector<Hyperslab> parts{};

  std::vector<Hyperslab> parts_of(const Hyperslab& slab, const std::vector<ChunkGrid>& grids) && {
    Grids all;
    for (const ChunkGrid& grid : grids) {
      all.push_back(&grid);
    }
    if (volume(slab.count) > 0) {
      add(slab, all);
    }
    return std::move(parts);
  }

  void add(const Hyperslab& slab, Grids grids) {
    std::erase_if(grids, [&](const ChunkGrid* grid) { return !overlap(grid->box, slab); });
    if (volume(slab.count) > std::max<Index>(limit, 1)) {
      if (add_halves(slab, grids)) {
        return;
      }
      if (std::erase_if(grids, [](const ChunkGrid* grid) { return grid->divisible; }) > 0 && add_halves(slab, grids)) {
        return;
      }
    }
    parts.push_back(slab);
  }

  bool add_halves(const Hyperslab& slab, const Grids& grids) {
    for (const std::size_t axis : axes) {
      if (const std::optional<Index> place = free_place(slab, axis, grids)) {
        Hyperslab half = slab;
        half.count[axis] = *place - slab.start[axis];
        add(half, grids);
        half.start[axis] = *place;
        half.count[axis] = slab.end(axis) - *place;
        add(half, grids);
        return true;
      }
      if (unbroken && slab.count[axis] > 1) {
        break;
      }
    }
    return false;
  }
};

}  // namespace

Index volume(const Shape& count) { return std::accumulate(count.begin(), count.end(), Index{1}, std::multiplies<>()); }

Hyperslab all_of(const Shape& shape) { return {Shape(shape.size(), 0), shape}; }

bool overlap(const Hyperslab& a, const Hyperslab& b) {
  for (std::size_t axis = 0; axis < a.start.size(); ++axis) {
    if (std::max(a.start[axis], b.start[axis]) >= std::min(a.end(axis), b.end(axis))) {
      return false;
    }
  }
  return true;
}

Hyperslab intersection(const Hyperslab& a, const Hyperslab& b) {
  Hyperslab common = a;
  for (std::size_t axis = 0; axis < a.start.size(); ++axis) {
    common.start[axis] = std::max(a.start[axis], b.start[axis]);
    common.count[axis] = std::max<Index>(0, std::min(a.end(axis), b.end(axis)) - common.start[axis]);
  }
  return common;
}

AxisOrder file_order(std::size_t axes) {
  AxisOrder order(axes);
  std::iota(order.begin(), order.end(), 0);
  return order;
}

Shape point_at(Index index, const Shape& shape) {
  Shape point(shape.size());
  for (Index axis = std::ssize(shape) - 1; axis >= 0; index /= shape[axis--]) {
    point[axis] = index % shape[axis];
  }
  return point;
}

std::vector<Hyperslab> cut(const Hyperslab& slab, const std::vector<ChunkGrid>& grids, Index limit) {
  return Cutter{.axes = file_order(slab.count.size()), .limit = limit}.parts_of(slab, grids);
}

std::vector<Hyperslab> cut_into_stretches(const Hyperslab& slab, const std::vector<ChunkGrid>& grids, Index limit,
                                          const AxisOrder& memory_order) {
  return Cutter{.axes = memory_order, .limit = limit, .unbroken = true}.parts_of(slab, grids);
}

}  // namespace dtfft::detail
