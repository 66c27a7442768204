#include "kernels/fft/gpu/line_list.hpp"

#include <cstdlib>
#include <set>

#include "kernels/fft/common/twiddles.hpp"

namespace dtfft::detail {
namespace {

/// Line numbers have 31 bits.
constexpr Index most_lines_in_group = Index{1} << 29;

/// The ends of the first Operand's Box on an axis, and of all Views between them.
std::vector<Index> cuts_along(int axis, const std::vector<const Operand*>& operands) {
  const Box& box = operands.front()->box;
  std::set<Index> cuts{box.start[axis], box.end(axis)};
  for (const Operand* operand : operands) {
    for (const View& view : clipped(operand->views, operand->box)) {
      cuts.insert({view.box.start[axis], view.box.end(axis)});
    }
  }
  return {cuts.begin(), cuts.end()};
}

const View& largest_view(const Operand& operand) {
  return *std::ranges::max_element(operand.views, {},
                                   [](const View& view) { return view.zero ? 0 : view.box.volume(); });
}

/// The View whose order a kernel follows on one side. Where a Program has no fields, it is one of its arrays.
const View& leading_view(const Stage& stage, const Operand& side, const LineList& list) {
  if (!side.views.empty()) {
    return largest_view(side);
  }
  const View* const array = list.program.value().placed.leading_array();
  return array != nullptr ? *array : largest_view(&side == &stage.input ? stage.output : stage.input);
}

/// The axes of a View by their strides. The fields of a Program count as the slowest.
Order order_for(const View& view, const LineList& list) {
  Order order = order_of(view);
  if (list.spans_fields()) {
    std::stable_partition(order.begin(), order.end(), [](int axis) { return axis != batch_axis; });
  }
  return order;
}

bool has_even_strides(const View& view, int axis) {
  Index odd = view.location.offset | view.box.start[axis] | view.box.count[axis];
  for (int other = 0; other < axis_count; ++other) {
    odd |= other != axis && view.box.count[other] > 1 ? view.location.stride[other] : 0;
  }
  return odd % 2 == 0 && !view.may_be_odd;
}

LineSide side_of(const Stage& stage, const Operand& operand, const LineList& list) {
  const int axis = list.axis;
  LineSide side{.element = operand.stored(), .cuts = cuts_along(axis, {&operand}), .segment_of = {}};
  for (std::size_t range = 0; range + 1 < side.cuts.size(); ++range) {
    const bool in_memory = !clipped(operand.views, operand.box.with(axis, side.cuts[range], 1)).empty();
    side.segment_of.push_back(in_memory ? side.segments++ : -1);
  }
  for (const View& view : operand.views) {
    side.has_zeros = side.has_zeros || view.zero;
    side.is_contiguous = side.is_contiguous && view.location.stride[axis] == 1;
    side.has_aligned_pairs = side.has_aligned_pairs && has_even_strides(view, axis);
  }
  side.has_aligned_pairs = side.has_aligned_pairs && side.is_contiguous && !side.element.complex;
  side.points_are_nearest = order_for(leading_view(stage, operand, list), list)[0] == axis;
  if (list.spans_fields()) {
    side.fields = operand.views.empty() ? 0 : static_cast<int>(operand.box.count[batch_axis]);
    if (cuts_along(batch_axis, {&operand}).size() > 2) {
      side.segments_per_field = side.segments;
      side.segments *= side.fields;
    }
  }
  return side;
}

/// Neighbouring lines should be neighbours in memory, above all on a side where the points are not.
std::array<int, 3> line_axes_of(const Stage& stage, const LineList& list) {
  const bool by_output = list.input.points_are_nearest && !list.output.points_are_nearest;
  const Order order = order_for(leading_view(stage, by_output ? stage.output : stage.input, list), list);
  std::array<int, 3> axes{};
  std::copy_if(order.begin(), order.end(), axes.begin(), [&](int axis) { return axis != list.axis; });
  return axes;
}

int alternating_lines_of(const Stage& stage, const LineList& list) {
  const Index fields = stage.input.box.count[batch_axis];
  const auto alternate = [&](const Operand& operand) {
    const Point& stride = largest_view(operand).location.stride;
    return stride[batch_axis] == 1 && stride[list.axis] == fields;
  };
  const bool are_neighbours = list.line_axes[0] == batch_axis && (alternate(stage.input) || alternate(stage.output));
  return are_neighbours ? static_cast<int>(fields) : 1;
}

std::vector<Box> group_boxes(const Stage& stage, const LineList& list) {
  std::vector<Box> boxes{stage.input.box.with(list.axis, 0, 1)};
  for (const int axis : list.line_axes) {
    const std::vector<Index> cuts = axis == batch_axis && list.spans_fields()
                                        ? std::vector<Index>{0, 1}
                                        : cuts_along(axis, {&stage.input, &stage.output});
    std::vector<Box> finer;
    for (std::size_t i = 0; i < boxes.size() && finer.size() <= most_line_groups; ++i) {
      for (std::size_t cut = 0; cut + 1 < cuts.size(); ++cut) {
        finer.push_back(boxes[i].with(axis, cuts[cut], cuts[cut + 1] - cuts[cut]));
      }
    }
    boxes = std::move(finer);
  }
  return boxes;
}

void add_segments(const Operand& operand, int axis, Index field, LineSide& side, LineGroup& group) {
  for (std::size_t range = 0; range < side.segment_of.size(); ++range) {
    if (side.segment_of[range] < 0) {
      continue;
    }
    const Views found = clipped(operand.views, group.box.with(axis, side.cuts[range], 1).shifted({0, 0, 0, field}));
    if (found.empty()) {
      group.segments.push_back({.box = group.box, .location = {}, .zero = true});
      side.has_zeros = true;
    } else {
      group.segments.push_back(found[0].part(group.box));
    }
  }
}

void add_segments(const Operand& operand, int axis, LineSide& side, LineGroup& group) {
  for (Index field = 0; field < (side.segments_per_field == 0 ? 1 : side.fields); ++field) {
    add_segments(operand, axis, field, side, group);
  }
}

void add_group(const Stage& stage, const Box& box, LineList& list) {
  if (box.volume() > most_lines_in_group) {
    const auto longest = static_cast<int>(std::ranges::max_element(box.count) - box.count.begin());
    add_group(stage, box.part(longest, 0, 2), list);
    add_group(stage, box.part(longest, 1, 2), list);
    return;
  }
  LineGroup group{box, {}};
  add_segments(stage.input, list.axis, list.input, group);
  add_segments(stage.output, list.axis, list.output, group);
  list.groups.push_back(std::move(group));
}

}  // namespace

std::optional<LineList> LineList::of(const Stage& stage) {
  const AxisFft& fft = stage.ffts().front();
  LineList list;
  list.axis = fft.axis;
  list.length = static_cast<int>(fft.length);
  list.precision = stage.input.element.precision;
  list.kind = line_kind(fft);
  if (stage.ffts().size() > 1) {
    list.second_kind = line_kind(stage.ffts().back());
  }
  list.parts = !fft.is_fourier() && stage.input.element.complex ? 2 : 1;
  list.scale = stage.scale;
  list.method = line_method(stage.steps);
  if (stage.pointwise() != nullptr) {
    list.program.emplace(stage);
  }
  list.input = side_of(stage, stage.input, list);
  list.output = side_of(stage, stage.output, list);
  for (const LineSide* side : list.sides()) {
    if (side->segments > most_segments) {
      return std::nullopt;
    }
  }
  list.line_axes = line_axes_of(stage, list);
  list.alternating_lines = alternating_lines_of(stage, list);
  const std::vector<Box> boxes = group_boxes(stage, list);
  if (boxes.size() > most_line_groups) {
    return std::nullopt;
  }
  for (const Box& box : boxes) {
    add_group(stage, box, list);
  }
  return list;
}

Index LineList::lines() const {
  Index total = 0;
  for (const LineGroup& group : groups) {
    total += lines_in(group);
  }
  return total;
}

}  // namespace dtfft::detail
