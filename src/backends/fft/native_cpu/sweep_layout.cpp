#include "backends/fft/native_cpu/sweep_layout.hpp"

#include <algorithm>

#include "backends/device/host_copies.hpp"

namespace dtfft::detail::cpu {
namespace {

/// Where lines lie in rows, a group is wide enough for runs of these lengths, as far as it stays in the level 2 cache.
/// Reading needs the longer ones: on 16 cores of a Xeon, runs of 512 bytes make a Stage up to a quarter slower.
constexpr Index read_run_bytes = 1024;
constexpr Index written_run_bytes = 512;
constexpr Index largest_group_bytes = Index{512} << 10;

/// Small tiles are moved several at a time, in the level 1 cache, to spread the cost of finding their lines.
constexpr Index small_group_bytes = Index{18} << 10;

/// Long lines share their cache lines only if the group stays a small part of a thread's lines.
constexpr Index long_groups_per_thread = 8;

}  // namespace

TileGrouping::TileGrouping(const Stage& stage, const SweepStyle& style, int lanes, Index slot_bytes) {
  const int axis = stage.ffts().front().axis;
  const auto wants_runs = [&](const Operand& operand) {
    return main_order(operand)[0] != axis && (!is_buffer(operand) || lanes == 1);
  };
  const Index all_lines = stage.input.box.volume() / stage.input.box.count[axis];
  const Index share = ceil_div(all_lines, Index{lanes} * style.threads);
  const Index small = small_group_bytes / slot_bytes;
  Index tiles = small;
  if (wants_runs(stage.input) || wants_runs(stage.output)) {
    const Index bytes = wants_runs(stage.output) ? stage.output.element.bytes() : stage.input.element.bytes();
    const Index run_bytes = wants_runs(stage.input) ? read_run_bytes : written_run_bytes;
    tiles = lanes == 1 ? std::min(cache_line_bytes / bytes, share / long_groups_per_thread)
                       : std::min(run_bytes / bytes / lanes, largest_group_bytes / slot_bytes);
  } else if (style.prefetch_input && main_order(stage.input)[0] != axis) {
    tiles = Lookahead::burst_bytes / stage.input.element.bytes() / lanes;
  }
  tiles = std::clamp<Index>(std::min(std::max(tiles, small), share), 1, most_group_lines / lanes);
  lines = static_cast<int>(tiles) * lanes;
  loads_whole_group = tiles <= small || wants_runs(stage.input);
  stores_whole_group = tiles <= small || wants_runs(stage.output);
}

SweepScratch::SweepScratch(const Stage& stage, const SweepStyle& style, int lanes, const TileTransform& transform,
                           const TileGrouping& grouping) {
  const Index slots = grouping.has_slot_for_each() ? grouping.lines / lanes : 1;
  spare_offset = slots * transform.tile_bytes();
  ends_offset = spare_offset + transform.spare_bytes();
  staging_offset =
      ends_offset + (style.stream_output ? stage.output.box.count[stage.ffts().front().axis] * cache_line_bytes : 0);
  bytes = staging_offset;
  const auto make_staging_room = [&](const Operand& operand, bool whole_group) {
    const Index lines = std::max(whole_group ? grouping.lines : lanes, 2);
    const Index line_bytes = operand.box.count[stage.ffts().front().axis] * operand.element.bytes();
    bytes = std::max(bytes, staging_offset + round_up(lines * line_bytes, cache_line_bytes));
  };
  if (stage.input.as_floats) {
    make_staging_room(stage.input, grouping.loads_whole_group);
  }
  if (stage.output.as_floats || style.stream_output) {
    make_staging_room(stage.output, grouping.stores_whole_group);
  }
}

}  // namespace dtfft::detail::cpu
