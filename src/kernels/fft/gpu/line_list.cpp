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

bool has_even_strides(const View& view, int axis) {
  Index odd = view.location.offset | view.box.start[axis] | view.box.count[axis];
  for (int other = 0; other < axis_count; ++other) {
    odd |= other != axis && view.box.count[other] > 1 ? view.location.stride[other] : 0;
  }
  return odd % 2 == 0 && !view.may_be_odd;
}

LineSide side_of(const Operand& operand, int axis) {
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
  side.points_are_nearest = !operand.views.empty() && order_of(largest_view(operand))[0] == axis;
  return side;
}

/// Neighbouring lines should be neighbours in memory, above all on a side where the points are not.
std::array<int, 3> line_axes_of(const Stage& stage, const LineList& list) {
  const bool by_output = list.input.points_are_nearest && !list.output.points_are_nearest;
  const Order order = order_of(largest_view(by_output ? stage.output : stage.input));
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
    const std::vector<Index> cuts = cuts_along(axis, stage.operands());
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

void add_segments(const Operand& operand, int axis, LineSide& side, LineGroup& group) {
  for (std::size_t range = 0; range < side.segment_of.size(); ++range) {
    if (side.segment_of[range] < 0) {
      continue;
    }
    const Views found = clipped(operand.views, group.box.with(axis, side.cuts[range], 1));
    if (found.empty()) {
      group.segments.push_back({.box = group.box, .location = {}, .zero = true});
      side.has_zeros = true;
    } else {
      group.segments.push_back(found[0].part(group.box));
    }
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
  if (list.multiplier) {
    add_segments(*stage.multiplier(), list.axis, *list.multiplier, group);
  }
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
  list.input = side_of(stage.input, list.axis);
  list.output = side_of(stage.output, list.axis);
  if (const Operand* const multiplier = stage.multiplier()) {
    list.multiplier = side_of(*multiplier, list.axis);
  }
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

std::vector<const LineSide*> LineList::sides() const {
  std::vector<const LineSide*> all{&input, &output};
  if (multiplier) {
    all.push_back(&*multiplier);
  }
  return all;
}

Index LineList::lines() const {
  Index total = 0;
  for (const LineGroup& group : groups) {
    total += lines_in(group);
  }
  return total;
}

}  // namespace dtfft::detail
