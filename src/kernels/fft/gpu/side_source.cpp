#include "kernels/fft/gpu/side_source.hpp"

#include <fmt/format.h>

#include "kernels/compile/source_constants.hpp"
#include "kernels/fft/gpu/block_table.hpp"

namespace dtfft::detail {
namespace {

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
  const char* member;  ///< Of LineArguments.
  bool threads_follow_points = false;
  bool reads_whole_elements = false;  ///< And neither pairs of real numbers, nor the parts of complex ones.
  bool streams = false;
};

std::string arguments_type(const LineSide& side) {
  return side.table ? fmt::format("TabledBlocks<{}>", side.table->argument_areas)
                    : fmt::format("SegmentList<{}>", std::max(side.segments, 1));
}

std::string side_struct(const char* name, const LineList& list, const LineSide& side, const SideAccess& access) {
  SourceConstants source;
  source.alias("Stored", real_type(side.element.precision));
  if (side.table) {
    source.alias("Blocks", fmt::format("BlocksInTable<{}, {}>", name, side.table->argument_areas));
    source.lookup("stride_column", stride_columns(list, *side.table));
  } else {
    source.alias("Blocks", fmt::format("BlocksInList<{}>", name));
  }
  source.integer("fields", side.fields);
  source.integer("segments_per_field", side.segments_per_field);
  source.integer("point_stride", side.is_contiguous ? side.element.bytes() : 0, "long long");
  source.flag("threads_follow_points", access.threads_follow_points);
  source.flag("has_zeros", side.has_zeros);
  source.flag("has_aligned_pairs", side.has_aligned_pairs && !access.reads_whole_elements);
  source.flag("reads_whole_elements", access.reads_whole_elements);
  source.constant("CachePolicy", "cache_policy", access.streams ? "CachePolicy::stream" : "CachePolicy::keep");
  return fmt::format(R"(struct {} {{
{}  static DTFFT_INLINE const auto& blocks_in(const Arguments& arguments) {{ return arguments.{}; }}
  static DTFFT_INLINE int segment_of([[maybe_unused]] int n) {{ return {}; }}
}};
)",
                     name, source.text(), access.member, segment_search(side, 0, side.segment_of.size()));
}

}  // namespace

std::string side_members(const LineList& list, const TileLayout& layout, Streaming streaming) {
  SourceConstants source;
  source.alias("Arguments",
               fmt::format("LineArguments<{}, {}>", arguments_type(list.input), arguments_type(list.output)));
  std::string text = source.text();
  text += side_struct("Input", list, list.input,
                      {.member = "input",
                       .threads_follow_points = layout.input_follows_points,
                       .reads_whole_elements = list.program && !list.program->transforms_before,
                       .streams = streaming == Streaming::input});
  text += side_struct("Output", list, list.output,
                      {.member = "output",
                       .threads_follow_points = layout.output_follows_points,
                       .reads_whole_elements = list.program && !list.program->transforms_after,
                       .streams = streaming == Streaming::output});
  return text;
}

}  // namespace dtfft::detail
