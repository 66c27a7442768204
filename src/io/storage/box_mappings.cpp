#include "io/storage/box_mappings.hpp"

#include <utility>
#include <vector>

#include "io/hdf5/selections.hpp"

namespace dtfft::detail {
namespace {

/// Elements that are evenly spaced on every axis.
struct Lattice {
  Shape start;
  Shape step;
  Shape count;
};

std::optional<Lattice> lattice_of(hid_t space) {
  const std::optional<RegularSelection> regular = RegularSelection::of(space);
  if (!regular) {
    return std::nullopt;
  }
  Lattice lattice{{regular->start.begin(), regular->start.end()}, {}, {}};
  for (std::size_t axis = 0; axis < lattice.start.size(); ++axis) {
    const bool unbroken = regular->count[axis] == 1 || regular->stride[axis] == regular->block[axis];
    if (!unbroken && regular->block[axis] > 1) {
      return std::nullopt;
    }
    lattice.step.push_back(unbroken ? 1 : static_cast<Index>(regular->stride[axis]));
    lattice.count.push_back(static_cast<Index>(regular->count[axis] * regular->block[axis]));
  }
  return lattice;
}

/// The axes that are longer than 1.
AxisOrder long_axes(const Shape& count) {
  AxisOrder axes = file_order(count.size());
  std::erase_if(axes, [&](std::size_t axis) { return count[axis] == 1; });
  return axes;
}

Shape on_axes(const Shape& sizes, const AxisOrder& axes) {
  Shape picked;
  for (const std::size_t axis : axes) {
    picked.push_back(sizes[axis]);
  }
  return picked;
}

/// One box of two, if the second begins where the first ends on one axis, and they agree on the others.
std::optional<Hyperslab> joined_box(const std::optional<Hyperslab>& first, const std::optional<Hyperslab>& second) {
  for (std::size_t axis = 0; first && second && axis < first->count.size(); ++axis) {
    Hyperslab next = *first;
    next.start[axis] = first->end(axis);
    next.count[axis] = second->count[axis];
    if (next.start == second->start && next.count == second->count) {
      Hyperslab both = *first;
      both.count[axis] += second->count[axis];
      return both;
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<ChunkGrid> placed_chunks(const Pairing& pairing, const Shape& chunk) {
  if (chunk.empty()) {
    return std::nullopt;
  }
  const std::optional<Lattice> whole = lattice_of(pairing.in_whole);
  const std::optional<Hyperslab> source = box_of(pairing.in_source);
  if (!whole || !source) {
    return std::nullopt;
  }
  const AxisOrder whole_axes = long_axes(whole->count);
  const AxisOrder source_axes = long_axes(source->count);
  if (on_axes(whole->count, whole_axes) != on_axes(source->count, source_axes)) {
    return std::nullopt;
  }
  const Shape ones(whole->count.size(), 1);
  ChunkGrid grid{.box = bounds_of(pairing.in_whole), .origin = whole->start, .period = ones, .reach = ones};
  for (std::size_t i = 0; i < whole_axes.size(); ++i) {
    const std::size_t axis = whole_axes[i];
    const Index length = chunk[source_axes[i]];
    grid.origin[axis] -= source->start[source_axes[i]] % length * whole->step[axis];
    grid.period[axis] = length * whole->step[axis];
    grid.reach[axis] = (length - 1) * whole->step[axis] + 1;
  }
  return grid;
}

bool join(Pairing& first, const Pairing& second) {
  const std::optional<Hyperslab> first_in_whole = box_of(first.in_whole);
  const std::optional<Hyperslab> first_in_source = box_of(first.in_source);
  const std::optional<Hyperslab> whole = joined_box(first_in_whole, box_of(second.in_whole));
  const std::optional<Hyperslab> source = joined_box(first_in_source, box_of(second.in_source));
  if (!whole || !source) {
    return false;
  }
  const AxisOrder whole_axes = long_axes(whole->count);
  const AxisOrder source_axes = long_axes(source->count);
  if (on_axes(whole->count, whole_axes) != on_axes(source->count, source_axes) ||
      on_axes(first_in_whole->count, whole_axes) != on_axes(first_in_source->count, source_axes)) {
    return false;
  }
  first = {select_slab(extent_of(first.in_whole), *whole), select_slab(extent_of(first.in_source), *source)};
  return true;
}

}  // namespace dtfft::detail
