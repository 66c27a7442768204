#include "kernels/fft/gpu/line_launch.hpp"

#include <cstring>

#include "kernels/copy/copy_launch.hpp"
#include "kernels/pointwise/program_size.hpp"

namespace dtfft::detail {

int blocks_per_tile(const LineList& list) {
  return list.method == LineMethod::by_field && !has_effects(list.program.value().code()) ? list.output.fields : 1;
}

Index groups_per_launch(const LineList& list) {
  const std::size_t most_argument_bytes = list.program ? 3584 : 4096;  // The rest is enough for a few arrays.
  const LineGroup& first = list.groups.front();
  const auto is_another_field = [&](const LineGroup& group) {
    return group.box.with(batch_axis, first.box.start[batch_axis], group.box.count[batch_axis]) == first.box;
  };
  const std::size_t bytes = list.groups.size() * (sizeof(Lines) + first.segments.size() * sizeof(Segment));
  return bytes <= most_argument_bytes && std::ranges::all_of(list.groups, is_another_field) ? std::ssize(list.groups)
                                                                                            : 1;
}

LineLaunch::LineLaunch(const LineList& list, const LineGroup& group, const LineChoice& choice, const void* twiddles,
                       bool downwards)
    : blocks_(ceil_div(list.lines_in(group), choice.lines) * blocks_per_tile(list)),
      arguments_(sizeof(Lines) + group.segments.size() * sizeof(Segment)) {
  const Lines lines{
      .extent = {make_divisor(group.box.count[list.line_axes[0]]), make_divisor(group.box.count[list.line_axes[1]])},
      .count = static_cast<unsigned>(list.lines_in(group)),
      .last_tile = downwards ? static_cast<unsigned>(blocks_ / blocks_per_tile(list) - 1) : 0,
      .scale = list.scale,
      .twiddles = twiddles};
  std::memcpy(arguments_.data(), &lines, sizeof lines);
  if (list.program) {
    program_.emplace(list.program->placed, group.box);
  }
  for (const LineSide* side : list.sides()) {
    for (int i = 0; i < side->segments; ++i) {
      const View& view = group.segments[origins_.size()];
      const Index bytes = side->element.bytes();
      const auto stride = [&](int axis) { return view.location.stride[axis] * bytes; };
      const Segment segment{
          .address = 0,
          .point_stride = stride(list.axis),
          .line_stride = {stride(list.line_axes[0]), stride(list.line_axes[1]), stride(list.line_axes[2])},
          .zero = view.zero ? 1 : 0};
      std::memcpy(&arguments_[sizeof lines + origins_.size() * sizeof segment], &segment, sizeof segment);
      origins_.push_back({view.location.area, view.location.offset * bytes});
    }
  }
}

void* LineLaunch::arguments(Addresses areas) {
  for (std::size_t i = 0; i < origins_.size(); ++i) {
    const std::uint64_t address = reinterpret_cast<std::uintptr_t>(areas[origins_[i].area]) + origins_[i].bytes;
    std::memcpy(&arguments_[sizeof(Lines) + i * sizeof(Segment) + offsetof(Segment, address)], &address,
                sizeof address);
  }
  return arguments_.data();
}

void* LineLaunch::program_arguments(Addresses areas, const CallValues& call) {
  return program_ ? program_->arguments(areas, call) : nullptr;
}

}  // namespace dtfft::detail
