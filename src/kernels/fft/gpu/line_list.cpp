#include "kernels/fft/gpu/line_list.hpp"

#include <cstdlib>
#include <set>

#include "kernels/copy/copy_launch.hpp"
#include "kernels/fft/common/twiddles.hpp"
#include "kernels/fft/gpu/line_arguments.cuh"

namespace dtfft::detail {
namespace {

/// Line numbers have 31 bits.
constexpr Index most_lines_in_group = Index{1} << 29;

/// A group may need a launch of its own.
constexpr Index most_line_groups = 64;

/// A kernel searches a list of ranges at each access, which with more of them takes longer than to read a table.
constexpr int most_listed_ranges = 32;
constexpr int most_segments_of_release_2 = 192;

/// A side that has a table also gives it rows along an axis of the lines with more ranges than these.
constexpr Index most_grouped_ranges = 8;
constexpr Index most_table_rows = Index{1} << 18;

template <class Value>
void sort_without_repeats(std::vector<Value>& values) {
  std::ranges::sort(values);
  values.erase(std::unique(values.begin(), values.end()), values.end());
}

/// The ends of an Operand's Box on an axis, and of all Views between them.
std::vector<Index> cuts_along(int axis, const Operand& operand) {
  std::set<Index> cuts{operand.box.start[axis], operand.box.end(axis)};
  for (const View& view : operand.views) {
    const Box inside = intersect(view.box, operand.box);
    if (!inside.empty() && inside.count[axis] < operand.box.count[axis]) {
      cuts.insert({inside.start[axis], inside.end(axis)});
    }
  }
  return {cuts.begin(), cuts.end()};
}

Index ranges_along(int axis, const Operand& operand) { return std::ssize(cuts_along(axis, operand)) - 1; }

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

/// Numbers the ranges that lie in memory.
void number_segments(const Operand& operand, int axis, LineSide& side) {
  side.segment_of.clear();
  side.segments = 0;
  const std::vector<Box> kept = kept_ranges(operand, axis);
  auto next = kept.begin();
  for (std::size_t range = 0; range + 1 < side.cuts.size(); ++range) {
    next = std::find_if(next, kept.end(), [&](const Box& box) { return box.end(axis) > side.cuts[range]; });
    const bool in_memory = next != kept.end() && next->start[axis] <= side.cuts[range];
    side.segment_of.push_back(in_memory ? side.segments++ : -1);
  }
}

LineSide side_of(const Stage& stage, const Operand& operand, const LineList& list) {
  const int axis = list.axis;
  LineSide side{.element = operand.stored(), .cuts = cuts_along(axis, operand), .segment_of = {}};
  number_segments(operand, axis, side);
  for (const View& view : operand.views) {
    side.has_zeros = side.has_zeros || view.zero;
    side.is_contiguous = side.is_contiguous && view.location.stride[axis] == 1;
    side.has_aligned_pairs = side.has_aligned_pairs && has_even_strides(view, axis);
  }
  side.has_aligned_pairs = side.has_aligned_pairs && side.is_contiguous && !side.element.complex;
  side.points_are_nearest = order_for(leading_view(stage, operand, list), list)[0] == axis;
  if (list.spans_fields()) {
    side.fields = operand.views.empty() ? 0 : static_cast<int>(operand.box.count[batch_axis]);
    if (ranges_along(batch_axis, operand) > 1) {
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

/// Where the Views cut an axis of the lines into groups.
std::vector<Index> group_cuts(const Stage& stage, const LineList& list, int axis) {
  if (axis == batch_axis && list.spans_fields()) {
    return {0, 1};
  }
  std::vector<Index> cuts{stage.input.box.start[axis], stage.input.box.end(axis)};
  for (const auto& [operand, side] : {std::pair{&stage.input, &list.input}, std::pair{&stage.output, &list.output}}) {
    if (!side->table || !side->table->has_rows[axis]) {
      std::ranges::copy(cuts_along(axis, *operand), std::back_inserter(cuts));
    }
  }
  sort_without_repeats(cuts);
  return cuts;
}

Index count_groups(const Stage& stage, const LineList& list) {
  Index count = 1;
  for (const int axis : list.line_axes) {
    count *= std::ssize(group_cuts(stage, list, axis)) - 1;
  }
  return count;
}

std::vector<Box> group_boxes(const Stage& stage, const LineList& list) {
  std::vector<Box> boxes{stage.input.box.with(list.axis, 0, 1)};
  for (const int axis : list.line_axes) {
    const std::vector<Index> cuts = group_cuts(stage, list, axis);
    std::vector<Box> finer;
    for (const Box& box : boxes) {
      for (std::size_t cut = 0; cut + 1 < cuts.size(); ++cut) {
        finer.push_back(box.with(axis, cuts[cut], cuts[cut + 1] - cuts[cut]));
      }
    }
    boxes = std::move(finer);
  }
  return boxes;
}

int ranges_in_memory(const LineSide& side) {
  return side.segments_per_field > 0 ? side.segments_per_field : side.segments;
}

/// The axes of the lines that an Operand's Views cut into many ranges.
std::vector<int> crowded_axes(const Operand& operand, const LineList& list) {
  std::vector<int> axes;
  std::ranges::copy_if(list.line_axes, std::back_inserter(axes), [&](int axis) {
    return !(axis == batch_axis && list.spans_fields()) && ranges_along(axis, operand) > most_grouped_ranges;
  });
  return axes;
}

/// Between lines, the stride of a View that holds only one of them is never used.
std::optional<Index> common_stride(const Operand& operand, int axis, const LineList& list) {
  std::optional<Index> common;
  for (const View& view : operand.views) {
    if (axis != list.axis && view.box.count[axis] == 1) {
      continue;
    }
    if (common.value_or(view.location.stride[axis]) != view.location.stride[axis]) {
      return std::nullopt;
    }
    common = view.location.stride[axis];
  }
  return common.value_or(0);
}

void give_table(const Operand& operand, const LineList& list, LineSide& side) {
  SideTable table;
  table.has_rows[list.axis] = ranges_in_memory(side) > most_listed_ranges;
  Index rows = table.has_rows[list.axis] ? operand.box.count[list.axis] : ranges_in_memory(side);
  if (side.segments_per_field > 0) {
    table.has_rows[batch_axis] = true;
    rows *= side.fields;
  }
  for (const int axis : crowded_axes(operand, list)) {
    if (rows * operand.box.count[axis] <= most_table_rows) {
      table.has_rows[axis] = true;
      rows *= operand.box.count[axis];
    }
  }
  for (int axis = 0; axis < axis_count; ++axis) {
    table.common_stride[axis] = common_stride(operand, axis, list);
  }
  for (const View& view : operand.views) {
    table.areas.push_back(view.location.area);
  }
  sort_without_repeats(table.areas);
  table.argument_areas = argument_areas(table.areas.size());

  if (table.has_rows[list.axis]) {
    side.cuts = {side.cuts.front(), side.cuts.back()};
    for (const Box& kept : kept_ranges(operand, list.axis)) {
      side.cuts.insert(side.cuts.end(), {kept.start[list.axis], kept.end(list.axis)});
    }
    sort_without_repeats(side.cuts);
  }
  side.segments_per_field = 0;
  number_segments(operand, list.axis, side);
  side.table = std::move(table);
}

/// A side gets a table if its list would be slow to search, or would make too many launches or too large arguments.
void give_tables(const Stage& stage, LineList& list) {
  std::array sides{std::pair{&stage.input, &list.input}, std::pair{&stage.output, &list.output}};
  const bool has_many_groups = count_groups(stage, list) > most_line_groups;
  for (const auto& [operand, side] : sides) {
    if (ranges_in_memory(*side) > most_listed_ranges || (has_many_groups && !crowded_axes(*operand, list).empty())) {
      give_table(*operand, list, *side);
    }
  }
  if (list.input.argument_bytes() < list.output.argument_bytes()) {
    std::swap(sides[0], sides[1]);
  }
  for (const auto& [operand, side] : sides) {
    if (list.argument_bytes() > most_argument_bytes && !side->table && side->segments > 1) {
      give_table(*operand, list, *side);
    }
  }
  for (const auto& [operand, side] : sides) {
    if (list.argument_bytes() > most_argument_bytes && side->table) {
      side->table->argument_areas = 0;
    }
  }
}

bool can_be_addressed(const LineSide& side) {
  return side.table ? side.table->areas.size() <= place_area_mask : side.segments <= most_segments_of_release_2;
}

/// The first Stage, with the Views of all.
Stage with_all_views(std::span<const Stage> stages) {
  Stage all = stages.front();
  for (const Stage& stage : stages.subspan(1)) {
    std::ranges::copy(stage.input.views, std::back_inserter(all.input.views));
    std::ranges::copy(stage.output.views, std::back_inserter(all.output.views));
  }
  return all;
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

Views blocks_of(const Operand& operand, const LineList& list, const LineGroup& group, LineSide& side) {
  if (!side.table) {
    return {};
  }
  const Box points = list.points_in(group, side);
  Views blocks = clipped(operand.views, points);
  Index missing = 0;
  for (const Box& kept : kept_ranges(operand, list.axis)) {
    missing += intersect(kept, points).volume();
  }
  for (const View& block : blocks) {
    missing -= block.box.volume();
  }
  side.has_zeros = side.has_zeros || missing > 0;
  return blocks;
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
  group.blocks = {blocks_of(stage.input, list, group, list.input), blocks_of(stage.output, list, group, list.output)};
  list.groups.push_back(std::move(group));
}

}  // namespace

std::vector<Box> kept_ranges(const Operand& operand, int axis) {
  std::vector<std::pair<Index, Index>> ranges;
  for (const View& view : operand.views) {
    if (const Box inside = intersect(view.box, operand.box); !inside.empty()) {
      ranges.emplace_back(inside.start[axis], inside.end(axis));
    }
  }
  std::ranges::sort(ranges);
  std::vector<Box> kept;
  for (const auto& [first, end] : ranges) {
    if (kept.empty() || kept.back().end(axis) < first) {
      kept.push_back(operand.box.with(axis, first, 0));
    }
    kept.back().count[axis] = std::max(kept.back().count[axis], end - kept.back().start[axis]);
  }
  return kept;
}

Index LineSide::argument_bytes() const {
  const std::size_t bytes = table ? sizeof(BlockTable) + std::max(table->argument_areas, 1) * sizeof(void*)
                                  : std::max(segments, 1) * sizeof(Segment);
  return static_cast<Index>(bytes);
}

std::optional<LineList> LineList::of(const Stage& stage, Addressing addressing) {
  return of_all({&stage, 1}, addressing);
}

std::optional<LineList> LineList::of_all(std::span<const Stage> stages, Addressing addressing) {
  const Stage stage = with_all_views(stages);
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
  list.line_axes = line_axes_of(stage, list);
  list.alternating_lines = alternating_lines_of(stage, list);
  if (addressing == Addressing::lists_or_tables) {
    give_tables(stage, list);
  }
  if (!can_be_addressed(list.input) || !can_be_addressed(list.output) || count_groups(stage, list) > most_line_groups) {
    return std::nullopt;
  }
  const std::vector<Box> boxes = group_boxes(stage, list);
  for (const Stage& one : stages) {
    for (const Box& box : boxes) {
      add_group(one, box, list);
    }
  }
  return list;
}

Box LineList::points_in(const LineGroup& group, const LineSide& side) const {
  const Box points = group.box.with(axis, 0, side.cuts.back());
  return spans_fields() ? points.with(batch_axis, 0, side.fields) : points;
}

Index LineList::argument_bytes(Index group_count) const {
  const Index group_bytes = Index{sizeof(Lines)} + input.argument_bytes() + output.argument_bytes();
  return group_count * group_bytes + (program ? ProgramLaunch(program->placed, {}).bytes() : 0);
}

Index LineList::lines() const {
  Index total = 0;
  for (const LineGroup& group : groups) {
    total += lines_in(group);
  }
  return total;
}

}  // namespace dtfft::detail
