#include "kernels/fft/gpu/line_launch.hpp"

#include <cstring>

#include "kernels/copy/copy_launch.hpp"
#include "kernels/fft/gpu/block_table.hpp"
#include "kernels/pointwise/program_size.hpp"

namespace dtfft::detail {

int blocks_per_tile(const LineList& list) {
  return list.method == LineMethod::by_field && !has_effects(list.program.value().code()) ? list.output.fields : 1;
}

Index groups_per_launch(const LineList& list) {
  const LineGroup& first = list.groups.front();
  const auto is_another_field = [&](const LineGroup& group) {
    return group.box.with(batch_axis, first.box.start[batch_axis], group.box.count[batch_axis]) == first.box;
  };
  const Index groups = std::ssize(list.groups);
  const bool fit = list.argument_bytes(groups) <= most_argument_bytes;
  return fit && std::ranges::all_of(list.groups, is_another_field) ? groups : 1;
}

LineLaunch::LineLaunch(const LineList& list, const LineGroup& group, const LineChoice& choice, const void* twiddles,
                       bool downwards, LaunchTables& tables)
    : blocks_(ceil_div(list.lines_in(group), choice.lines) * blocks_per_tile(list) * choice.cluster) {
  append(Lines{
      .extent = {make_divisor(group.box.count[list.line_axes[0]]), make_divisor(group.box.count[list.line_axes[1]])},
      .count = static_cast<unsigned>(list.lines_in(group)),
      .last_tile = downwards ? static_cast<unsigned>((list.lines_in(group) - 1) / choice.lines) : 0,
      .first_fourth = static_cast<unsigned>(group.box.start[batch_axis]),
      .scale = list.scale,
      .twiddles = twiddles});
  if (list.program) {
    program_.emplace(list.program->placed, group.box);
  }
  std::span<const View> segments = group.segments;
  for (const int which : {0, 1}) {
    const LineSide& side = *list.sides()[which];
    const std::size_t end = arguments_.size() + side.argument_bytes();
    if (side.table) {
      append_table(list, side, list.points_in(group, side), group.blocks[which], tables);
    } else {
      append_segments(list, side, segments.first(side.segments));
    }
    arguments_.resize(end);
    segments = segments.subspan(side.segments);
  }
}

template <class Value>
void LineLaunch::append(const Value& value) {
  arguments_.resize(arguments_.size() + sizeof(Value));
  std::memcpy(&arguments_[arguments_.size() - sizeof(Value)], static_cast<const void*>(&value), sizeof(Value));
}

void LineLaunch::append_segments(const LineList& list, const LineSide& side, std::span<const View> segments) {
  const Index bytes = side.element.bytes();
  for (const View& view : segments) {
    const auto stride = [&](int axis) { return view.location.stride[axis] * bytes; };
    origins_.push_back(
        {view.location.area, view.location.offset * bytes, arguments_.size() + offsetof(Segment, address)});
    append(Segment{.address = 0,
                   .point_stride = stride(list.axis),
                   .line_stride = {stride(list.line_axes[0]), stride(list.line_axes[1]), stride(list.line_axes[2])},
                   .zero = view.zero ? 1 : 0});
  }
}

void LineLaunch::append_table(const LineList& list, const LineSide& side, const Box& points, const Views& blocks,
                              LaunchTables& tables) {
  FilledBlockTable filled(list, side, points, blocks);
  filled.table.entries = tables.hold_entries(filled.entries);
  append(filled.table);
  const SideTable& table = side.table.value();
  if (table.argument_areas == 0) {
    append(tables.hold_addresses(table.areas));
    return;
  }
  for (std::size_t i = 0; i < table.areas.size(); ++i) {
    origins_.push_back({table.areas[i], 0, arguments_.size() + i * sizeof(void*)});
  }
}

void* LineLaunch::arguments(Addresses areas) {
  for (const Origin& origin : origins_) {
    const std::uint64_t address = reinterpret_cast<std::uintptr_t>(areas[origin.area]) + origin.bytes;
    std::memcpy(&arguments_[origin.argument], &address, sizeof address);
  }
  return arguments_.data();
}

void* LineLaunch::program_arguments(Addresses areas, const CallValues& call) {
  return program_ ? program_->arguments(areas, call) : nullptr;
}

}  // namespace dtfft::detail
