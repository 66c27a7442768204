#include "backends/fft/native_cpu/sweep.hpp"

#include <algorithm>

#include "backends/device/host_copies.hpp"
#include "backends/fft/native_cpu/joined_pieces.hpp"

namespace dtfft::detail::cpu {
namespace {

constexpr std::size_t most_prefetched_runs = 256;

/// Neighbouring lanes should be neighbours in memory on a side whose lines are strided, and otherwise in the input.
LineAxes line_axes(const Stage& stage, int axis) {
  const Order input = main_order(stage.input);
  const Order output = main_order(stage.output);
  const Order order = output[0] != axis || (input[0] == axis && is_buffer(stage.input)) ? output : input;
  LineAxes across{};
  std::copy_if(order.begin(), order.end(), across.begin(), [&](int other) { return other != axis; });
  return across;
}

TileKernels kernels_for_lines(const Stage& stage, const InstructionSet& set) {
  const Precision precision = stage.input.element.precision;
  return has_long_lines(stage.ffts().front()) ? set.single_lane(precision) : set.vectors(precision);
}

/// A single lane cannot stream.
SweepStyle within_reach(SweepStyle style, const TileKernels& kernels) {
  style.stream_output = style.stream_output && kernels.lanes > 1;
  return style;
}

}  // namespace

struct Sweep::Movers {
  LineMover input;
  LineMover output;
  std::uintptr_t plane;
  Index first_line;
  Index first_number;                          ///< Of the lines that this call takes.
  const std::optional<LineMover>& next_input;  ///< Of the next call.

  [[nodiscard]] LineRange in_plane(LineRange lines) const { return {first_line + lines.first, lines.count}; }
};

Sweep::Sweep(const Stage& stage, const SweepStyle& style, const InstructionSet& set, SharedTables& tables)
    : axis_(stage.ffts().front().axis),
      across_(line_axes(stage, axis_)),
      scale_(stage.scale),
      copies_(*set.copies),
      kernels_(kernels_for_lines(stage, set)),
      style_(within_reach(style, kernels_)),
      bundles_(bundles_of(stage, axis_, across_)),
      transform_(shared_transform(stage.ffts().front(), stage.input.element, kernels_, set, tables, style.fields)),
      grouping_(stage, style_, kernels_.lanes, transform_->tile_bytes()),
      scratch_(stage, style_, kernels_.lanes, *transform_, grouping_),
      tile_work_(moving_work(stage.input, axis_) + transform_->work() +
                 (style_.stream_output ? 0 : moving_work(stage.output, axis_))) {
  if (kernels_.lanes > 1) {
    for (Bundle& bundle : bundles_) {
      join_pieces(bundle.input, transform_->places().input);
    }
  }
}

std::optional<Index> Sweep::hand_tiles_to(Sweep& next) {
  const bool crosswise = across_[0] == next.axis_ && next.across_[0] == axis_;
  if (!crosswise || kernels_.lanes == 1 || next.kernels_.lanes == 1 || !next.transform_->works_in_place() ||
      next.bundles_.empty()) {
    return std::nullopt;
  }
  gives_ = next.takes_ = std::make_shared<TiledPlane>(next.bundles_, axis_, next.transform_->places().input,
                                                      next.transform_->tile_bytes(), kernels_);
  for (Bundle& bundle : next.bundles_) {
    bundle.input.pieces.clear();  // All that is left to load is zeros for the gaps.
  }
  for (Bundle& bundle : bundles_) {
    bundle.output.pieces.clear();
  }
  return gives_->bytes();
}

Box Sweep::lines_in(const Bundle& bundle, const Box& box) const {
  return intersect(bundle.lines, box.with(axis_, 0, 1));
}

Index Sweep::groups(const Box& box) const {
  Index count = 0;
  for (const Bundle& bundle : bundles_) {
    count += ceil_div(lines_in(bundle, box).volume(), grouping_.lines);
  }
  return count;
}

/// The input of the first Bundle that has lines in `box`.
std::optional<LineMover> Sweep::input_in(const Box& box, const AreaAddresses& addresses) const {
  for (const Bundle& bundle : box.empty() ? std::span<const Bundle>{} : bundles_) {
    if (const Box lines = lines_in(bundle, box); !lines.empty()) {
      return LineMover(bundle.input, lines, across_, addresses, kernels_);
    }
  }
  return std::nullopt;
}

void Sweep::run(const Box& box, const AreaAddresses& addresses, std::byte* scratch, const SweepShare& share) const {
  const Box own = Box{{}, {groups(box)}}.part(0, share.part, share.parts);
  const std::optional<LineMover> next_input = input_in(share.next_box, addresses);
  PrefetchRows room[most_prefetched_runs];
  Index before = 0;  // The groups of earlier Bundles.
  for (const Bundle& bundle : bundles_) {
    const Box lines = lines_in(bundle, box);
    const Index first = std::max<Index>(own.start[0] - before, 0) * grouping_.lines;
    const Index end = std::min((own.end(0) - before) * grouping_.lines, lines.volume());
    before += ceil_div(lines.volume(), grouping_.lines);
    if (first >= end) {
      continue;
    }
    const auto group_at = [&](Index line) {
      return LineRange{line, static_cast<int>(std::clamp<Index>(end - line, 0, grouping_.lines))};
    };
    const auto mover = [&](const BundleSide& side) { return LineMover(side, lines, across_, addresses, kernels_); };
    Movers movers{mover(bundle.input), mover(bundle.output), addresses.buffer, lines.start[across_[0]], first,
                  next_input};
    movers.output.stores_in_order(
        {first, end, grouping_.stores_whole_group ? grouping_.lines : kernels_.lanes, scratch + scratch_.ends_offset});
    for (Index line = first; line < end; line += grouping_.lines) {
      Lookahead ahead = plan_prefetches(movers, group_at(line), group_at(line + grouping_.lines), room);
      run_group(movers, group_at(line), scratch, ahead);
    }
  }
}

Lookahead Sweep::plan_prefetches(const Movers& movers, LineRange now, LineRange next,
                                 std::span<PrefetchRows> room) const {
  if (kernels_.lanes == 1) {
    return {};
  }
  std::size_t used = 0;
  const auto add_input = [&](const LineMover& mover, LineRange lines) {
    used += mover.describe(lines, Prefetch::to_read, room.subspan(used));
  };
  const auto add_output = [&](LineRange lines) {
    const Prefetch purpose = style_.claim_output ? Prefetch::to_write : Prefetch::to_read;
    used += style_.prefetch_output ? movers.output.describe(lines, purpose, room.subspan(used)) : 0;
    used += style_.stream_output ? movers.output.describe_ragged_ends(lines, room.subspan(used)) : 0;
  };
  if (takes_ && style_.prefetch_input && next.count > 0) {
    room[used++] = takes_->memory_of_columns(movers.plane, movers.in_plane(next));
  }
  if (now.first == movers.first_number) {
    add_output(now);
  }
  if (style_.prefetch_input && next.count > 0) {
    add_input(movers.input, next);
  } else if (style_.prefetch_input && movers.next_input) {
    add_input(*movers.next_input, {0, static_cast<int>(std::min<Index>(movers.next_input->lines(), grouping_.lines))});
  }
  add_output(next);
  return look_ahead(room.first(used), tile_work_ * (grouping_.lines / kernels_.lanes));
}

void Sweep::run_group(const Movers& movers, LineRange group, std::byte* scratch, Lookahead& ahead) const {
  const auto load = [&](LineRange lines, std::byte* slot) {
    movers.input.load(lines, {transform_->input(slot), transform_->tile_bytes()}, scratch + scratch_.staging_offset,
                      ahead);
  };
  const auto store = [&](LineRange lines, std::byte* slot) {
    const TileGroup tiles{transform_->output(slot), transform_->tile_bytes()};
    if (gives_) {
      gives_->store(movers.plane, movers.in_plane(lines), tiles, ahead);
    } else {
      movers.output.store(lines, tiles, {scale_, style_.stream_output}, scratch + scratch_.staging_offset, copies_,
                          ahead);
    }
  };
  std::byte* const slots =
      takes_ ? reinterpret_cast<std::byte*>(takes_->tile_of(movers.plane, movers.in_plane(group).first)) : scratch;
  if (grouping_.loads_whole_group) {
    load(group, slots);
  }
  std::byte* slot = slots;
  for (int lane = 0; lane < group.count; lane += kernels_.lanes) {
    const LineRange lines{group.first + lane, std::min(kernels_.lanes, group.count - lane)};
    if (!grouping_.loads_whole_group) {
      load(lines, slot);
    }
    transform_->run(slot, scratch + scratch_.spare_offset, ahead);
    if (!grouping_.stores_whole_group) {
      store(lines, slot);
    }
    slot += takes_ || grouping_.has_slot_for_each() ? transform_->tile_bytes() : 0;
  }
  if (grouping_.stores_whole_group) {
    store(group, slots);
  }
}

}  // namespace dtfft::detail::cpu
