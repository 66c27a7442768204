#pragma once

#include <cstddef>
#include <dtfft/hdf5.hpp>
#include <vector>

// Boxes in a dataset, and how to cut them without cutting a chunk.
namespace dtfft::detail {

using hdf5::Shape;

/// Axes of a dataset, slowest first.
using AxisOrder = std::vector<std::size_t>;

/// A box in a dataset, which may have any number of axes.
struct Hyperslab {
  Shape start;
  Shape count;

  [[nodiscard]] Index end(std::size_t axis) const { return start[axis] + count[axis]; }
};

Index volume(const Shape& count);
Hyperslab all_of(const Shape& shape);
bool overlap(const Hyperslab& a, const Hyperslab& b);
Hyperslab intersection(const Hyperslab& a, const Hyperslab& b);
AxisOrder file_order(std::size_t axes);

/// The element that is number `index` in a dense array.
Shape point_at(Index index, const Shape& shape);

/// Where the chunks lie within a box of a dataset. A virtual dataset has a grid for each chunked source.
struct ChunkGrid {
  Hyperslab box;
  Shape origin;            ///< The first element of some chunk, at or before the box's start.
  Shape period;            ///< From one chunk to the next.
  Shape reach;             ///< From a chunk's first element past its last. Less than the period if sources interleave.
  bool divisible = false;  ///< Whether HDF5 can read part of a chunk without reading all of it.
};

/// Halves a hyperslab, along the slowest axis that allows it, until each part has `limit` elements or one chunk.
std::vector<Hyperslab> cut(const Hyperslab& slab, const std::vector<ChunkGrid>& grids, Index limit);

/// The same for a field in memory. An axis is cut only if all before it are down to one element, so that a part stays
/// one stretch of that memory.
std::vector<Hyperslab> cut_into_stretches(const Hyperslab& slab, const std::vector<ChunkGrid>& grids, Index limit,
                                          const AxisOrder& memory_order);

}  // namespace dtfft::detail
