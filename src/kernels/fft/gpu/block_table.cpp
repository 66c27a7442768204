#include "kernels/fft/gpu/block_table.hpp"

namespace dtfft::detail {
namespace {

/// In the order of a BlockTable's strides.
Order table_axes(const LineList& list) { return {list.line_axes[0], list.line_axes[1], list.line_axes[2], list.axis}; }

/// Calls `visit(point)` for each point of a Box.
template <class Visit>
void for_each_point(const Box& box, const Visit& visit) {
  for (Index number = 0; number < box.volume(); ++number) {
    Point point = box.start;
    Index rest = number;
    for (int axis = 0; axis < axis_count; ++axis) {
      point[axis] += rest % box.count[axis];
      rest /= box.count[axis];
    }
    visit(point);
  }
}

/// The rows that a block fills, by their indices on each axis. Ranges stand for the points where those have no rows.
Box rows_of(const Box& block, const Box& points, int line_axis, const LineSide& side) {
  const SideTable& table = side.table.value();
  Box rows{{}, {1, 1, 1, 1}};
  for (int axis = 0; axis < axis_count; ++axis) {
    if (table.has_rows[axis]) {
      rows = rows.with(axis, block.start[axis] - points.start[axis], block.count[axis]);
    }
  }
  if (table.has_rows[line_axis]) {
    return rows;
  }
  const auto range_at = [&](Index point) { return std::ranges::lower_bound(side.cuts, point) - side.cuts.begin(); };
  const Index first = range_at(block.start[line_axis]);
  return rows.with(line_axis, side.segment_of[first], range_at(block.end(line_axis)) - first);
}

}  // namespace

std::array<int, axis_count> stride_columns(const LineList& list, const SideTable& table) {
  std::array<int, axis_count> columns{};
  int used = 0;
  std::ranges::transform(table_axes(list), columns.begin(), [&](int axis) {
    if (table.has_rows[axis]) {
      return stride_in_rows;
    }
    return table.common_stride[axis] ? stride_in_arguments : ++used;
  });
  return columns;
}

FilledBlockTable::FilledBlockTable(const LineList& list, const LineSide& side, const Box& points, const Views& blocks) {
  const SideTable& shape = side.table.value();
  const Order axes = table_axes(list);
  const std::array columns = stride_columns(list, shape);
  const Index bytes = side.element.bytes();

  const Point counts = rows_of(points, points, list.axis, side).count;
  const Point row_step = dense_strides(counts, {list.axis, axes[0], axes[1], axes[2]});
  const Index rows = product(counts);
  table.rows = static_cast<unsigned>(rows);
  for (int i = 0; i < axis_count; ++i) {
    table.stride[i] = shape.common_stride[axes[i]].value_or(0) * bytes;
  }
  for (int digit = 0; digit < 3; ++digit) {
    table.row_step[digit] = static_cast<unsigned>(row_step[axes[digit]]);
  }

  entries.assign(rows, place_zero_bit);
  entries.resize(rows * (1 + std::max(0, std::ranges::max(columns))));
  for (const View& block : blocks) {
    const Index area = std::ranges::lower_bound(shape.areas, block.location.area) - shape.areas.begin();
    const Location origin = block.part(points).location;
    for_each_point(rows_of(block.box, points, list.axis, side), [&](const Point& indices) {
      Index row = 0;
      Index offset = origin.offset;
      for (int axis = 0; axis < axis_count; ++axis) {
        row += indices[axis] * row_step[axis];
        offset += shape.has_rows[axis] ? indices[axis] * origin.stride[axis] : 0;
      }
      entries[row] =
          offset * bytes << place_offset_shift | area << place_area_shift | (block.zero ? place_zero_bit : 0);
      for (int i = 0; i < axis_count; ++i) {
        if (columns[i] > stride_in_arguments) {
          entries[columns[i] * rows + row] = origin.stride[axes[i]] * bytes;
        }
      }
    });
  }
}

}  // namespace dtfft::detail
