#include "kernels/fft/gpu/line_source.hpp"

#include <fmt/format.h>

#include <cstring>

#include "kernels/compile/source_constants.hpp"
#include "kernels/copy/copy_launch.hpp"

namespace dtfft::detail {
namespace {

constexpr std::array kind_names{"forward", "backward", "r2c",  "c2r",  "r2hc", "hc2r", "dct1",
                                "dct2",    "dct3",     "dct4", "dst1", "dst2", "dst3", "dst4"};

std::string kind_text(LineKind kind) { return fmt::format("LineKind::{}", kind_names[static_cast<int>(kind)]); }

/// An expression for the segment of point n, among the ranges from `first` up to `end`. The compiler knows which
/// points each access can have, and drops most of the comparisons.
std::string segment_search(const LineSide& side, std::size_t first, std::size_t end) {
  if (end - first == 1) {
    return std::to_string(side.segment_of[first]);
  }
  const std::size_t middle = (first + end) / 2;
  return fmt::format("(n < {} ? {} : {})", side.cuts[middle], segment_search(side, first, middle),
                     segment_search(side, middle, end));
}

/// How a kernel treats one of its sides.
struct SideAccess {
  int first_segment = 0;
  bool threads_follow_points = false;
  bool reads_whole_elements = false;  ///< And neither pairs of real numbers, nor the parts of complex ones.
  bool streams = false;
};

std::string side_struct(const char* name, const LineSide& side, const SideAccess& access) {
  SourceConstants source;
  source.alias("Stored", real_type(side.element.precision));
  source.integer("first_segment", access.first_segment);
  source.integer("point_stride", side.is_contiguous ? side.element.bytes() : 0, "long long");
  source.flag("threads_follow_points", access.threads_follow_points);
  source.flag("has_zeros", side.has_zeros);
  source.flag("has_aligned_pairs", side.has_aligned_pairs && !access.reads_whole_elements);
  source.flag("reads_whole_elements", access.reads_whole_elements);
  source.constant("CachePolicy", "cache_policy", access.streams ? "CachePolicy::stream" : "CachePolicy::keep");
  return fmt::format(
      "struct {} {{\n{}  static DTFFT_INLINE int segment_of([[maybe_unused]] int n) {{ return {}; }}\n}};\n", name,
      source.text(), segment_search(side, 0, side.segment_of.size()));
}

/// The entries of a kernel's TwiddleTable that its steps use. The first step has none.
Twiddles step_twiddles(const std::vector<int>& radices) {
  Twiddles table;
  Index done = radices[0];
  for (std::size_t step = 1; step < radices.size(); ++step) {
    const int radix = radices[step];
    for (int r = 1; r < radix; ++r) {
      for (Index k = 0; k < done; ++k) {
        table.push_back(root_of_unity(r * k, done * radix));
      }
    }
    done *= radix;
  }
  return table;
}

template <class Real>
std::vector<std::byte> rounded(const Twiddles& values) {
  const std::vector<std::complex<Real>> numbers(values.begin(), values.end());
  const auto bytes = std::as_bytes(std::span(numbers));
  return {bytes.begin(), bytes.end()};
}

}  // namespace

TwiddleTable::TwiddleTable(const LineList& list, const LineChoice& choice) : values(step_twiddles(choice.radices)) {
  const auto append = [&](const Twiddles& more) {
    values.insert(values.end(), more.begin(), more.end());
    return std::ssize(values) - std::ssize(more);
  };
  steps_back = append(list.second_kind ? step_twiddles({choice.radices.rbegin(), choice.radices.rend()}) : Twiddles{});
  halves = append(half_twiddles(list.kind, list.length));
  shifts = append(shift_twiddles(list.kind, list.length));
  second_shifts = append(list.second_kind ? shift_twiddles(*list.second_kind, list.length) : Twiddles{});
  rotations = std::ssize(values);
  for (Index k = 0; k < list.whole_length; ++k) {
    values.push_back(root_of_unity(list.kind == LineKind::forward ? k : list.whole_length - k, list.whole_length));
  }
}

std::vector<std::byte> TwiddleTable::bytes(Precision precision) const {
  return precision == Precision::float32 ? rounded<float>(values) : rounded<double>(values);
}

std::string line_spec(const LineList& list, const LineChoice& choice, Streaming streaming) {
  const TileLayout layout(list, choice);
  const TwiddleTable twiddles(list, choice);
  const bool convolves = list.second_kind.has_value();
  SourceConstants source;
  source.alias("Real", real_type(list.precision));
  source.alias("Steps", fmt::format("Radices<{}>", fmt::join(choice.radices, ", ")));
  source.alias("StepsBack",
               fmt::format("Radices<{}>", fmt::join(choice.radices.rbegin(), choice.radices.rend(), ", ")));
  source.alias("Arguments", fmt::format("LineArguments<{}>", list.groups.front().segments.size()));
  source.constant("LineKind", "kind", kind_text(list.kind));
  source.constant("LineKind", "second_kind", kind_text(list.second_kind.value_or(list.kind)));
  source.integer("length", list.length);
  source.integer("parts", list.parts, "unsigned");
  source.flag("convolves", convolves);
  source.flag("complex_multiplier", list.multiplier && list.multiplier->element.complex);
  source.flag("turns_in_registers", layout.turns_in_registers);
  source.integer("steps_back", twiddles.steps_back);
  source.flag("rotates", list.whole_length > 0);
  source.integer("rotations", twiddles.rotations);
  source.integer("fourth_digit",
                 list.whole_length > 0 ? std::ranges::find(list.line_axes, 3) - list.line_axes.begin() : 0);
  source.flag("scales", list.scale != 1);
  source.integer("threads", choice.threads);
  source.integer("lines", choice.lines);
  source.flag("sorts_output", layout.sorts_output);
  source.integer("run_before_gap", layout.run_before_gap);
  source.integer("point_pitch", layout.point_pitch);
  source.integer("line_pitch", layout.line_pitch);
  source.integer("halves", twiddles.halves);
  source.integer("shifts", twiddles.shifts);
  source.integer("second_shifts", twiddles.second_shifts);
  std::string text = "struct Spec {\n" + source.text();
  text += side_struct("Input", list.input,
                      {.threads_follow_points = layout.input_follows_points, .streams = streaming == Streaming::input});
  text += side_struct("Output", list.output,
                      {.first_segment = list.input.segments,
                       .threads_follow_points = layout.output_follows_points,
                       .streams = streaming == Streaming::output});
  if (list.multiplier) {
    text += side_struct("Multiplier", *list.multiplier,
                        {.first_segment = list.input.segments + list.output.segments,
                         .threads_follow_points = layout.input_follows_points,
                         .reads_whole_elements = true});
  }
  return text + "};\n";
}

Index groups_per_launch(const LineList& list) {
  constexpr std::size_t most_argument_bytes = 4096;
  const LineGroup& first = list.groups.front();
  const auto is_another_field = [&](const LineGroup& group) {
    return group.box.with(batch_axis, first.box.start[batch_axis], group.box.count[batch_axis]) == first.box;
  };
  const std::size_t bytes = list.groups.size() * (sizeof(Lines) + first.segments.size() * sizeof(Segment));
  return bytes <= most_argument_bytes && std::ranges::all_of(list.groups, is_another_field) ? std::ssize(list.groups)
                                                                                            : 1;
}

std::string line_source(const LineList& list, const LineChoice& choice) {
  return fmt::format(R"(#include "kernels/fft/gpu/tile.cuh"
using namespace dtfft::detail;
{0}extern "C" __global__ void __launch_bounds__({1}, {2})
lines(const __grid_constant__ GroupArguments<Spec::Arguments, {3}> arguments) {{
  extern __shared__ Complex<Spec::Real> shared[];
  Tile<Spec>(arguments.groups[blockIdx.x % {3}], blockIdx.x / {3}, shared).run();
}}
)",
                     line_spec(list, choice), choice.block_threads(), choice.resident, groups_per_launch(list));
}

LineLaunch::LineLaunch(const LineList& list, const LineGroup& group, const LineChoice& choice, const void* twiddles,
                       bool downwards)
    : tiles_(ceil_div(list.lines_in(group), choice.lines)),
      arguments_(sizeof(Lines) + group.segments.size() * sizeof(Segment)) {
  const Lines lines{
      .extent = {make_divisor(group.box.count[list.line_axes[0]]), make_divisor(group.box.count[list.line_axes[1]])},
      .count = static_cast<unsigned>(list.lines_in(group)),
      .last_tile = downwards ? static_cast<unsigned>(tiles_ - 1) : 0,
      .scale = list.scale,
      .twiddles = twiddles};
  std::memcpy(arguments_.data(), &lines, sizeof lines);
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

}  // namespace dtfft::detail
