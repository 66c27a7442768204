#include "backends/fft/native_cpu/sweep.hpp"

#include <algorithm>

#include "backends/device/host_copies.hpp"

namespace dtfft::detail::cpu {
namespace {

/// Where lines lie in rows, a group is wide enough for runs of this length, as far as it stays in the level 2 cache.
constexpr Index run_bytes = 512;
constexpr Index largest_group_bytes = Index{512} << 10;

/// Small tiles are moved several at a time, in the level 1 cache, to spread the cost of finding their lines.
constexpr Index small_group_bytes = Index{18} << 10;

/// Long lines share their cache lines only if the group stays a small part of a thread's lines.
constexpr Index long_groups_per_thread = 8;

constexpr std::size_t most_prefetched_runs = 256;

bool is_buffer(const Operand& operand) { return operand.views.front().location.area == buffer_area; }

/// Neighbouring lanes should be neighbours in memory on a side whose lines are strided, and otherwise in the input.
LineAxes line_axes(const Stage& stage, int axis) {
  const Order input = main_order(stage.input);
  const Order output = main_order(stage.output);
  const Order order = output[0] != axis || (input[0] == axis && is_buffer(stage.input)) ? output : input;
  LineAxes across{};
  std::copy_if(order.begin(), order.end(), across.begin(), [&](int other) { return other != axis; });
  return across;
}

}  // namespace

struct Sweep::Movers {
  LineMover input;
  LineMover output;
  LineMover multiplier;
  std::uintptr_t plane;
  Index first_line;

  [[nodiscard]] LineRange in_plane(LineRange lines) const { return {first_line + lines.first, lines.count}; }
};

Sweep::Sweep(const Stage& stage, const SweepStyle& style, const InstructionSet& set, Tables& tables)
    : axis_(stage.ffts().front().axis),
      across_(line_axes(stage, axis_)),
      style_(style),
      scale_(stage.scale),
      copies_(*set.copies),
      kernels_((has_long_lines(stage.ffts().front()) ? set.single_lane : set.vectors)(stage.input.element.precision)),
      bundles_(bundles_of(stage, axis_, across_)),
      fft_(stage.ffts().front(), stage.input.element, kernels_, set, tables),
      slot_bytes_(fft_.tile_bytes()) {
  style_.stream_output = style.stream_output && kernels_.lanes > 1;
  const auto elements = [&](const Operand& operand) {
    return operand.box.count[axis_] / (operand.element.complex ? 1 : 2);
  };
  tile_work_ = elements(stage.input) + fft_.work() + (style_.stream_output ? 0 : elements(stage.output));
  if (const Operand* const multiplier = stage.multiplier()) {
    const Element spectral = stage.ffts().front().result(stage.input.element);
    const Index modes = multiplier->box.count[axis_];
    factors_.emplace(AxisFft{.transform = Transform::none, .length = modes}, multiplier->element, kernels_, set,
                     tables);
    back_.emplace(stage.ffts().back(), spectral, kernels_, set, tables);
    product_ = {.from = {},
                .to = {},
                .factors = nullptr,
                .type = multiplier->element.complex ? Factors::complex_numbers : Factors::real_numbers,
                .elements = modes,
                .complex = spectral.complex};
    slot_bytes_ += back_->tile_bytes();
    tile_work_ += elements(*multiplier) + modes + back_->work();
  }
  choose_group(stage);

  const Index slots = loads_whole_group_ || stores_whole_group_ ? group_lines_ / kernels_.lanes : 1;
  factors_offset_ = slots * slot_bytes_;
  spare_offset_ = factors_offset_ + (factors_ ? factors_->tile_bytes() : 0);
  staging_offset_ = spare_offset_ + std::max(fft_.spare_bytes(), back_ ? back_->spare_bytes() : 0);
  const auto make_staging_room = [&](const Operand& operand, bool whole_group) {
    const Index lines = std::max(whole_group ? group_lines_ : kernels_.lanes, 2);
    const Index bytes = lines * operand.box.count[axis_] * operand.element.bytes();
    staging_bytes_ = std::max(staging_bytes_, round_up(bytes, cache_line_bytes));
  };
  if (stage.input.as_floats) {
    make_staging_room(stage.input, loads_whole_group_);
  }
  if (stage.output.as_floats || style_.stream_output) {
    make_staging_room(stage.output, stores_whole_group_);
  }
}

void Sweep::choose_group(const Stage& stage) {
  const auto wants_runs = [&](const Operand& operand) {
    return main_order(operand)[0] != axis_ && (!is_buffer(operand) || kernels_.lanes == 1);
  };
  const Index lines = stage.input.box.volume() / stage.input.box.count[axis_];
  const Index share = ceil_div(lines, Index{kernels_.lanes} * style_.threads);
  const Index small = small_group_bytes / slot_bytes_;
  Index tiles = small;
  if (wants_runs(stage.input) || wants_runs(stage.output)) {
    const Index bytes = (wants_runs(stage.output) ? stage.output : stage.input).element.bytes();
    tiles = kernels_.lanes == 1 ? std::min(cache_line_bytes / bytes, share / long_groups_per_thread)
                                : std::min(run_bytes / bytes / kernels_.lanes, largest_group_bytes / slot_bytes_);
  } else if (style_.prefetch_input && main_order(stage.input)[0] != axis_) {
    tiles = Lookahead::burst_bytes / stage.input.element.bytes() / kernels_.lanes;
  }
  tiles = std::clamp<Index>(std::min(std::max(tiles, small), share), 1, most_group_lines / kernels_.lanes);
  group_lines_ = static_cast<int>(tiles) * kernels_.lanes;
  loads_whole_group_ = tiles <= small || wants_runs(stage.input);
  stores_whole_group_ = tiles <= small || wants_runs(stage.output);
}

std::optional<Index> Sweep::hand_tiles_to(Sweep& next) {
  const bool crosswise = across_[0] == next.axis_ && next.across_[0] == axis_;
  if (!crosswise || kernels_.lanes == 1 || next.kernels_.lanes == 1 || !next.fft_.works_in_place() ||
      next.bundles_.empty()) {
    return std::nullopt;
  }
  gives_ = next.takes_ =
      std::make_shared<TiledPlane>(next.bundles_, axis_, next.fft_.input(nullptr).places, next.slot_bytes_, kernels_);
  for (Bundle& bundle : next.bundles_) {
    bundle.input.segments.clear();  // All that is left to load is zeros for the gaps.
  }
  for (Bundle& bundle : bundles_) {
    bundle.output.segments.clear();
  }
  return gives_->bytes();
}

Box Sweep::lines_in(const Bundle& bundle, const Box& box) const {
  return intersect(bundle.lines, box.with(axis_, 0, 1));
}

Index Sweep::groups(const Box& box) const {
  Index count = 0;
  for (const Bundle& bundle : bundles_) {
    count += ceil_div(lines_in(bundle, box).volume(), group_lines_);
  }
  return count;
}

void Sweep::run(const Box& box, const AreaAddresses& addresses, std::byte* scratch, Index part, Index parts) const {
  const Box share = Box{{}, {groups(box)}}.part(0, part, parts);
  PrefetchRows room[most_prefetched_runs];
  Index before = 0;  // The groups of earlier Bundles.
  for (const Bundle& bundle : bundles_) {
    const Box lines = lines_in(bundle, box);
    const Index first = std::max<Index>(share.start[0] - before, 0) * group_lines_;
    const Index end = std::min((share.end(0) - before) * group_lines_, lines.volume());
    before += ceil_div(lines.volume(), group_lines_);
    const auto group_at = [&](Index line) {
      return LineRange{line, static_cast<int>(std::clamp<Index>(end - line, 0, group_lines_))};
    };
    const auto mover = [&](const BundleSide& side) { return LineMover(side, lines, across_, addresses, kernels_); };
    const Movers movers{mover(bundle.input), mover(bundle.output), mover(bundle.multiplier), addresses.buffer,
                        lines.start[across_[0]]};
    for (Index line = first; line < end; line += group_lines_) {
      Lookahead ahead = plan_prefetches(movers, group_at(line), group_at(line + group_lines_), line == first, room);
      run_group(movers, group_at(line), scratch, ahead);
    }
  }
}

Lookahead Sweep::plan_prefetches(const Movers& movers, LineRange now, LineRange next, bool is_first,
                                 std::span<PrefetchRows> room) const {
  std::size_t used = 0;
  const auto add = [&](bool wanted, const LineMover& mover, LineRange lines, bool to_write) {
    used += wanted && kernels_.lanes > 1 ? mover.describe(lines, to_write, room.subspan(used)) : 0;
  };
  if (takes_ && style_.prefetch_input && next.count > 0) {
    room[used++] = takes_->memory_of_columns(movers.plane, movers.in_plane(next));
  }
  add(style_.prefetch_output && is_first, movers.output, now, style_.claim_output);
  add(style_.prefetch_input, movers.input, next, false);
  add(back_.has_value(), movers.multiplier, next, false);
  add(style_.prefetch_output, movers.output, next, style_.claim_output);
  return look_ahead(room.first(used), tile_work_ * (group_lines_ / kernels_.lanes));
}

void Sweep::run_group(const Movers& movers, LineRange group, std::byte* scratch, Lookahead& ahead) const {
  const auto load = [&](LineRange lines, std::byte* slot) {
    movers.input.load(lines, {fft_.input(slot), slot_bytes_}, scratch + staging_offset_, ahead);
  };
  const auto store = [&](LineRange lines, std::byte* slot) {
    const TileGroup tiles{back_ ? back_->output(slot + fft_.tile_bytes()) : fft_.output(slot), slot_bytes_};
    if (gives_) {
      gives_->store(movers.plane, movers.in_plane(lines), tiles, ahead);
    } else {
      movers.output.store(lines, tiles, {scale_, style_.stream_output}, scratch + staging_offset_, copies_, ahead);
    }
  };
  std::byte* const slots =
      takes_ ? reinterpret_cast<std::byte*>(takes_->tile_of(movers.plane, movers.in_plane(group).first)) : scratch;
  if (loads_whole_group_) {
    load(group, slots);
  }
  std::byte* slot = slots;
  for (int lane = 0; lane < group.count; lane += kernels_.lanes) {
    const LineRange lines{group.first + lane, std::min(kernels_.lanes, group.count - lane)};
    if (!loads_whole_group_) {
      load(lines, slot);
    }
    fft_.run(slot, scratch + spare_offset_, ahead);
    if (back_) {
      convolve(movers, lines, slot, scratch, ahead);
    }
    if (!stores_whole_group_) {
      store(lines, slot);
    }
    slot += takes_ || loads_whole_group_ || stores_whole_group_ ? slot_bytes_ : 0;
  }
  if (stores_whole_group_) {
    store(group, slots);
  }
}

void Sweep::convolve(const Movers& movers, LineRange lines, std::byte* tile, std::byte* scratch,
                     Lookahead& ahead) const {
  std::byte* const second = tile + fft_.tile_bytes();
  Product product = product_;
  product.from = fft_.output(tile);
  product.to = back_->input(second);
  product.factors = scratch + factors_offset_;
  movers.multiplier.load(lines, {factors_->input(scratch + factors_offset_), factors_->tile_bytes()}, nullptr, ahead);
  kernels_.multiply(product, ahead);
  back_->run(second, scratch + spare_offset_, ahead);
}

}  // namespace dtfft::detail::cpu
