#include "io/hdf5/selection_runs.hpp"

#include <algorithm>
#include <vector>

#include "io/hdf5/selections.hpp"

namespace dtfft::detail {
namespace {

/// Elements in a row: by their places in a dataspace, or by their numbers within a selection.
struct ElementRun {
  Index first;
  Index count;

  [[nodiscard]] Index end() const { return first + count; }
};

using ElementRuns = std::vector<ElementRun>;

/// A virtual dataset's selections may reach beyond their extents.
Shape shape_around(hid_t one, hid_t other) {
  const Hyperslab a = bounds_of(one);
  const Hyperslab b = bounds_of(other);
  Shape shape(a.start.size());
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    shape[axis] = std::max(a.start[axis] + a.count[axis], b.start[axis] + b.count[axis]);
  }
  return shape;
}

std::vector<Hyperslab> selected_boxes(hid_t space) {
  if (const std::optional<Hyperslab> box = box_of(space)) {
    return {*box};
  }
  const std::size_t axes = extent_of(space).size();
  const auto count = static_cast<hsize_t>(checked(H5Sget_select_hyper_nblocks(space)));
  std::vector<hsize_t> corners(2 * axes * count);
  checked(H5Sget_select_hyper_blocklist(space, 0, count, corners.data()));
  std::vector<Hyperslab> boxes(count);
  for (std::size_t box = 0; box < count; ++box) {
    const hsize_t* const first = &corners[2 * axes * box];
    const hsize_t* const last = first + axes;
    for (std::size_t axis = 0; axis < axes; ++axis) {
      boxes[box].start.push_back(static_cast<Index>(first[axis]));
      boxes[box].count.push_back(static_cast<Index>(last[axis] - first[axis] + 1));
    }
  }
  return boxes;
}

/// Each row of a selection, in the order of the file.
ElementRuns selected_rows(hid_t space, const Shape& shape) {
  ElementRuns rows;
  for (const Hyperslab& box : selected_boxes(space)) {
    for (Index number = 0; number < volume(box.count); number += box.count.back()) {
      Index place = 0;
      Index stride = 1;
      Index rest = number;
      for (std::size_t axis = shape.size(); axis-- > 0;) {
        place += (box.start[axis] + rest % box.count[axis]) * stride;
        rest /= box.count[axis];
        stride *= shape[axis];
      }
      rows.push_back({place, box.count.back()});
    }
  }
  std::ranges::sort(rows, {}, &ElementRun::first);
  return rows;
}

/// The numbers of the elements of some rows.
ElementRuns numbered(ElementRuns rows) {
  Index next = 0;
  for (ElementRun& row : rows) {
    row.first = next;
    next += row.count;
  }
  return rows;
}

/// `from` and `to` pair up run by run. This gives the parts of `to` whose partners lie in `wanted`.
ElementRuns paired_runs(const ElementRuns& from, const ElementRuns& to, const ElementRuns& wanted) {
  ElementRuns found;
  for (std::size_t i = 0, j = 0; i < from.size() && j < wanted.size();) {
    const Index first = std::max(from[i].first, wanted[j].first);
    const Index end = std::min(from[i].end(), wanted[j].end());
    if (first < end) {
      found.push_back({to[i].first + first - from[i].first, end - first});
    }
    if (from[i].end() == end) {
      ++i;
    } else {
      ++j;
    }
  }
  return found;
}

RegularSelection row_selection(ElementRun row, const Shape& shape) {
  const std::vector<hsize_t> ones(shape.size(), 1);
  RegularSelection selection{ones, ones, ones, ones};
  selection.block.back() = row.count;
  for (std::size_t axis = shape.size(); axis-- > 0; row.first /= shape[axis]) {
    selection.start[axis] = row.first % shape[axis];
  }
  return selection;
}

/// Lets `pattern` take in `next`, if that repeats it at its stride along `axis`.
bool extend_pattern(RegularSelection& pattern, const RegularSelection& next, std::size_t axis) {
  RegularSelection expected = pattern;
  expected.start[axis] = next.start[axis];
  expected.stride[axis] = 1;
  expected.count[axis] = 1;
  const hsize_t distance = next.start[axis] - pattern.start[axis];
  const hsize_t stride = pattern.count[axis] == 1 ? distance : pattern.stride[axis];
  if (next != expected || distance != stride * pattern.count[axis]) {
    return false;
  }
  pattern.stride[axis] = stride;
  ++pattern.count[axis];
  return true;
}

/// HDF5 takes time by the square of the selections that it unites, so rows that repeat are joined first.
void select_rows(hid_t space, const ElementRuns& rows, const Shape& shape) {
  std::vector<RegularSelection> patterns;
  patterns.reserve(rows.size());
  for (const ElementRun& row : rows) {
    patterns.push_back(row_selection(row, shape));
  }
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    std::vector<RegularSelection> joined;
    for (const RegularSelection& pattern : patterns) {
      if (joined.empty() || !extend_pattern(joined.back(), pattern, axis)) {
        joined.push_back(pattern);
      }
    }
    patterns = std::move(joined);
  }
  for (const RegularSelection& pattern : patterns) {
    pattern.apply(space, H5S_SELECT_OR);
  }
}

}  // namespace

Handle partners_by_runs(hid_t from, hid_t to, hid_t wanted) {
  Handle result(H5Scopy(to));
  checked(H5Sselect_none(result));
  if (selected_count(from) == 0 || selected_count(wanted) == 0 || !overlap(bounds_of(from), bounds_of(wanted))) {
    return result;
  }
  const Shape from_shape = shape_around(from, wanted);
  const ElementRuns from_rows = selected_rows(from, from_shape);
  const ElementRuns numbers = paired_runs(from_rows, numbered(from_rows), selected_rows(wanted, from_shape));
  const Shape to_shape = shape_around(to, to);
  const ElementRuns to_rows = selected_rows(to, to_shape);
  select_rows(result, paired_runs(numbered(to_rows), to_rows, numbers), to_shape);
  return result;
}

}  // namespace dtfft::detail
