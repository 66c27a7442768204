// Turns a Stage with a Pointwise step into a ProgramSweep. Where a side has a second transform, or rows that its lanes
// cannot follow, a plain Sweep takes each block of all fields between that side and a buffer.
#include "backends/fft/native_cpu/program_stage.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>
#include <limits>
#include <optional>
#include <tuple>

#include "backends/device/host_copies.hpp"
#include "backends/fft/native_cpu/cache_blocks.hpp"
#include "backends/fft/native_cpu/program_sides.hpp"
#include "backends/fft/native_cpu/program_sweep.hpp"
#include "backends/fft/native_cpu/sweep.hpp"
#include "geometry/formula/totals.hpp"

namespace dtfft::detail::cpu {
namespace {

/// If one tile of each field and array takes more, the Program finds them in memory anyway.
constexpr Index most_fused_tile_bytes = Index{16} << 20;

/// A long line has one lane, so an operation takes as long as it otherwise does for a vector.
constexpr Index most_operations_for_each_long_line = 4;
constexpr Index longest_fused_line = Index{1} << 24;

/// Without a transform, lines are cut so that their tiles stay in the level 2 cache.
constexpr Index segment_tile_bytes = Index{256} << 10;
constexpr Index shortest_segment = 64;
constexpr Index most_segments = 64;

constexpr Index points_between_polls = Index{16} << 10;

/// The fields and arrays that have tiles of their own.
Index tiled_operands(const Program& program) {
  const auto is_tiled = [](const Program::Array& array) { return array.is_read && !std::has_single_bit(array.axes); };
  return program.inputs + std::ssize(program.outputs) + std::ssize(program.stores) +
         std::ranges::count_if(program.arrays, is_tiled);
}

/// The Views whose order counts most, if the Stage has any: those of a large array, or else of a side.
Views leading_views(const Stage& stage, const Operand& side, const Operand& other_side) {
  if (const std::optional<Operand> array = large_array(*stage.pointwise())) {
    return array->views;
  }
  if (side.views.empty() && other_side.views.empty()) {
    return {dense_view(stage.pointwise()->points, natural_order, 0)};
  }
  return side.views.empty() ? other_side.views : side.views;
}

/// For a Stage without transforms. Contiguous lines are best, unless they are too short, too few or far too long.
/// Then the lanes follow the fastest axis.
int axis_for_lines(const Stage& stage, Index segment) {
  const Box& points = stage.pointwise()->points;
  const int fastest = main_order({{}, {}, leading_views(stage, stage.output, stage.input)})[0];
  const Index length = points.count[fastest];
  if (fastest != batch_axis && length >= most_lanes && length <= most_segments * segment &&
      points.volume() / length >= most_lanes) {
    return fastest;
  }
  const auto drawbacks = [&](int axis) {
    const Index count = points.count[axis];
    return std::tuple(count > most_segments * segment, count == 1, axis == fastest, std::abs(count - segment));
  };
  return std::ranges::min(std::array{0, 1, 2}, {}, drawbacks);
}

/// The same Stage on other points.
Stage on_points(Stage stage, const Box& points) {
  Pointwise step = *stage.pointwise();
  step.points = points;
  stage.steps = {step};
  return stage;
}

/// Moves an Operand from all modes of an axis back to its slots. The zero slot is left without a View.
Operand in_slots(Operand operand, const AxisFft& fft) {
  Point shift{};
  shift[fft.axis] = fft.slots - fft.full();
  const Views high = clipped(operand.views, operand.box.with(fft.axis, fft.full() - fft.high, fft.high));
  operand.views = clipped(operand.views, operand.box.with(fft.axis, 0, fft.low));
  for (const View& view : high) {
    operand.views.push_back(view.shifted(shift));
  }
  operand.box.count[fft.axis] = fft.slots;
  return operand;
}

class ProgramStage final : public BoundStage {
 public:
  ProgramStage(const Stage& stage, ThreadPool& threads, SharedTables& tables)
      : program_(stage.pointwise()->program),
        points_(stage.pointwise()->points),
        output_(stage.output),
        threads_(threads),
        set_(chosen_instruction_set()) {
    if (stage.ffts().empty()) {
      add_segments(stage, tables);
    } else {
      add_sweeps(stage, tables);
    }
    Index totals = 0;
    for (const Program::Reduction& reduction : program_->reductions) {
      totals = std::max(totals, reduction.first + reduction.count);
    }
    program_offset_ = round_up(totals * Index{sizeof(double)}, cache_line_bytes);
    sweep_offset_ =
        program_offset_ + std::ranges::max_element(sweeps_, {}, &ProgramSweep::scratch_bytes)->scratch_bytes();
    buffer_offset_ = sweep_offset_ +
                     std::max(arrival_ ? arrival_->scratch_bytes() : 0, departure_ ? departure_->scratch_bytes() : 0);
    workers_ = std::clamp<Index>(blocks_ ? blocks_->count() : sweeps_[0].groups(points_), 1, threads.size());
  }

  [[nodiscard]] Index scratch_bytes() const override { return workers_ * thread_bytes(); }

  void run(const RunContext& context) override {
    write_zero_views(output_, context.areas);
    threads_.run([&](int thread) {
      if (thread < workers_) {
        std::byte* const scratch = context.scratch + thread * thread_bytes();
        const ProgramRun own{{context.areas}, scratch + program_offset_, reinterpret_cast<double*>(scratch)};
        clear_totals(own.totals);
        if (blocks_) {
          run_blocks(context, own, scratch, thread);
        } else {
          run_lines(context, own, thread);
        }
        store_fence();
      }
    });
    for (Index thread = 0; thread < workers_; ++thread) {
      take_totals(reinterpret_cast<const double*>(context.scratch + thread * thread_bytes()), context.totals);
    }
  }

 private:
  [[nodiscard]] Index thread_bytes() const { return buffer_offset_ + buffer_bytes_; }

  /// The style of a Sweep that reads the Stage's input and writes its output.
  [[nodiscard]] SweepStyle whole_style(const Stage& stage) const {
    const HostCopyStyle scatter = scatter_style(stage);
    const bool streams = scatter.stream && !stage.output.as_floats;
    return {.prefetch_output = !streams,
            .claim_output = scatter.claim,
            .stream_output = streams,
            .threads = blocks_ ? 1 : threads_.size()};
  }

  void add_segments(const Stage& stage, SharedTables& tables) {
    const Index element_bytes = 2 * set_.vectors(stage.input.element.precision).number_bytes;
    const Index fitting = segment_tile_bytes / element_bytes / std::max<Index>(tiled_operands(*program_), 1);
    const Index segment = std::max(fitting, shortest_segment);
    const int axis = axis_for_lines(stage, segment);
    const Index length = round_up(ceil_div(points_.count[axis], ceil_div(points_.count[axis], segment)), most_lanes);
    for (Index first = points_.start[axis]; first < points_.end(axis); first += length) {
      const Box part = intersect(points_, points_.with(axis, first, length));
      sweeps_.emplace_back(on_points(stage, part), axis, whole_style(stage), set_, tables);
    }
  }

  /// The transforms of the plain Sweeps, if there are any.
  struct OuterFfts {
    std::optional<AxisFft> arrival;
    std::optional<AxisFft> departure;
  };

  /// The blocks are cut as for one field, unless the Program works field by field.
  [[nodiscard]] Stage for_blocks(Stage stage) const {
    if (!program_->is_per_field()) {
      stage.input.box.count[batch_axis] = stage.output.box.count[batch_axis] = 1;
    }
    return stage;
  }

  OuterFfts cut_into_planes(const Stage& stage) {
    const AxisFfts before = stage.steps.ffts_before();
    const AxisFfts after = stage.steps.ffts_after();
    const bool departs = before.empty();
    Stage half = for_blocks(departs ? after_program(stage) : before_program(stage));
    if (departs) {
      half.input.views = leading_views(stage, stage.input, stage.output);
    } else {
      half.output.views = leading_views(stage, stage.output, stage.input);
    }
    blocks_ = CacheBlocks::between(half, half.ffts()[0], half.ffts()[1], threads_.size());
    return {before.empty() ? std::nullopt : std::optional(before.front()),
            after.empty() ? std::nullopt : std::optional(after.back())};
  }

  /// A tile's lanes can follow only one axis. A side whose rows run along another goes through the buffer.
  OuterFfts cut_for_crossing_rows(const Stage& stage, int axis) {
    const Order lanes = lanes_order(stage, axis);
    const auto crosses = [&](const Operand& side) {
      return !side.views.empty() && main_order(side)[0] != axis && main_order(side)[0] != lanes[0];
    };
    if (has_long_lines(stage.ffts().front()) || (!crosses(stage.input) && !crosses(stage.output))) {
      return {};
    }
    const Operand& side = crosses(stage.output) ? stage.output : stage.input;
    const Operand followed{side.box, side.element, {dense_view(side.box, lanes, 0)}};
    blocks_ =
        CacheBlocks::before_output(for_blocks({.name = "", .input = followed, .output = side}), axis, threads_.size());
    const auto fft_for = [&](const Operand& other) {
      const bool fits = other.element == side.element && other.box.count[axis] == side.box.count[axis];
      return crosses(other) && fits ? std::optional(no_fft(side.box, axis)) : std::nullopt;
    };
    return {fft_for(stage.input), fft_for(stage.output)};
  }

  /// The buffer has a block of each field. Those that leave take the places of those that have arrived.
  [[nodiscard]] Operand buffer_for(const Operand& side, Index field_bytes) const {
    Operand buffer = blocks_.value().buffer();
    if (!program_->is_per_field()) {
      buffer.box.count[batch_axis] = side.box.count[batch_axis];
      for (View& view : buffer.views) {
        view.box.count[batch_axis] = side.box.count[batch_axis];
        view.location.stride[batch_axis] = field_bytes / buffer.element.bytes();
      }
    }
    return buffer;
  }

  void add_sweeps(const Stage& stage, SharedTables& tables) {
    const AxisFfts before = stage.steps.ffts_before();
    const AxisFfts after = stage.steps.ffts_after();
    const int axis = before.empty() ? after.front().axis : before.back().axis;
    const std::vector<int> axes = axes_of(stage.ffts());
    const OuterFfts outer = axes.size() > 1 ? cut_into_planes(stage) : cut_for_crossing_rows(stage, axis);

    fields_ =
        std::max<Index>(outer.arrival ? program_->inputs : 0, outer.departure ? std::ssize(program_->outputs) : 0);
    const Index field_bytes = blocks_ ? (blocks_->buffer_bytes() / cache_line_bytes | 1) * cache_line_bytes : 0;
    buffer_bytes_ = fields_ * field_bytes;
    const bool spills = buffer_bytes_ > cached_buffer_bytes;
    fields_at_a_time_ = spills ? 1 : fields_;

    Stage inner{.name = stage.name, .input = stage.input, .output = stage.output, .scale = stage.scale};
    SweepStyle style = whole_style(stage);
    if (outer.departure) {
      inner.output = buffer_for(stage.output, field_bytes);
      style.prefetch_input = spills;
      departure_.emplace(Stage{stage.name, inner.output, stage.output, {*outer.departure}, stage.scale}, style, set_,
                         tables);
      inner.scale = 1;
      style = {.prefetch_output = spills && (!outer.arrival || program_->inputs < fields_)};
    }
    if (outer.arrival) {
      inner.input = buffer_for(stage.input, field_bytes);
      arrival_.emplace(Stage{stage.name, stage.input, inner.input, {*outer.arrival}},
                       SweepStyle{.prefetch_output = spills}, set_, tables);
      style.prefetch_input = spills;
    }
    for (const StageStep& step : stage.steps) {
      if (const auto* const fft = std::get_if<AxisFft>(&step); fft == nullptr || fft->axis == axis) {
        inner.steps.append(step);
      }
    }
    for (const int other : axes) {
      if (const AxisFft fft = fft_to_program(stage, other).value(); other != axis && fft.forward() && fft.drops()) {
        inner.input = in_slots(inner.input, fft);
        inner.output = in_slots(inner.output, fft);
      }
    }
    sweeps_.emplace_back(inner, axis, style, set_, tables);
  }

  void run_lines(const RunContext& context, const ProgramRun& own, int thread) const {
    const Index points = points_.volume() / std::ssize(sweeps_);
    const Index parts = context.poll == nullptr ? 1 : ceil_div(points, workers_ * points_between_polls);
    for (const ProgramSweep& sweep : sweeps_) {
      sweep.prepare(own, context.numbers);
      for (Index part = 0; part < parts; ++part) {
        sweep.run(points_, own, thread * parts + part, workers_ * parts);
        context.between_blocks(thread);
      }
    }
  }

  /// Some fields of a block, from `first` on. It is empty beyond a thread's `share` of the blocks.
  [[nodiscard]] Box fields_of(Index number, Index first, const Box& share) const {
    if (number >= share.end(0)) {
      return {};
    }
    const Box block = blocks_.value().block(number);
    return program_->is_per_field() ? block : block.with(batch_axis, first, fields_at_a_time_);
  }

  /// A field of the next block arrives just after that of this one has left, while its place is still in cache.
  void run_blocks(const RunContext& context, ProgramRun own, std::byte* scratch, int thread) const {
    const CacheBlocks& blocks = blocks_.value();
    const Box share = Box{{}, {blocks.count()}}.part(0, thread, workers_);
    const auto addresses_for = [&](Index number) {
      const auto buffer = reinterpret_cast<std::uintptr_t>(scratch + buffer_offset_);
      return AreaAddresses{context.areas, buffer - blocks.offset_of(blocks.block(number))};
    };
    const auto move = [&](const Sweep& sweep, Index number, Index field, const Box& next) {
      sweep.run(fields_of(number, field, share), addresses_for(number), scratch + sweep_offset_, {.next_box = next});
      context.between_blocks(thread);
    };
    sweeps_[0].prepare(own, context.numbers);
    for (Index number = share.start[0]; number <= share.end(0); ++number) {
      for (Index field = 0, next = fields_at_a_time_; field < fields_; field = next, next += fields_at_a_time_) {
        if (departure_ && number > share.start[0]) {
          move(*departure_, number - 1, field, next < fields_ ? fields_of(number - 1, next, share) : Box{});
        }
        if (arrival_ && number < share.end(0)) {
          move(*arrival_, number, field, fields_of(number + next / fields_, next % fields_, share));
        }
      }
      if (number < share.end(0)) {
        own.addresses = addresses_for(number);
        sweeps_[0].run(blocks.block(number), own);
        context.between_blocks(thread);
      }
    }
  }

  void clear_totals(double* totals) const {
    for (const Program::Reduction& reduction : program_->reductions) {
      const double nothing = reduction.op == Op::maximum ? -std::numeric_limits<double>::infinity() : 0;
      std::fill_n(totals + reduction.first, reduction.count, nothing);
    }
  }

  void take_totals(const double* own, std::uint64_t* totals) const {
    for (const Program::Reduction& reduction : program_->reductions) {
      for (Index i = reduction.first; i < reduction.first + reduction.count; ++i) {
        totals[i] = reduction.op == Op::maximum
                        ? std::max(totals[i], maximum_key(own[i]))
                        : std::bit_cast<std::uint64_t>(std::bit_cast<double>(totals[i]) + own[i]);
      }
    }
  }

  std::shared_ptr<const Program> program_;
  Box points_;
  Operand output_;
  ThreadPool& threads_;
  InstructionSet set_;
  std::optional<CacheBlocks> blocks_;
  std::optional<Sweep> arrival_;
  std::vector<ProgramSweep> sweeps_;  ///< Several only for the segments of lines that are not transformed.
  std::optional<Sweep> departure_;
  Index fields_ = 0;            ///< In the buffer.
  Index fields_at_a_time_ = 0;  ///< That arrive or leave. Small ones fill their tiles together.

  // A thread's scratch memory has its totals, and then these.
  Index program_offset_ = 0;
  Index sweep_offset_ = 0;
  Index buffer_offset_ = 0;
  Index buffer_bytes_ = 0;

  Index workers_ = 1;  ///< The threads that have work.
};

}  // namespace

bool gains_by_fusing(const StageSteps& steps, Element spectral) {
  const AxisFfts before = steps.ffts_before();
  const AxisFft fft = before.empty() ? steps.ffts_after().front() : before.back();
  const Program& program = *steps.program();
  const Index tiles = tiled_operands(program);
  if (has_long_lines(fft)) {
    const Index operations = std::ranges::count_if(program.instructions, is_arithmetic, &Instruction::op);
    return fft.length <= longest_fused_line && operations <= most_operations_for_each_long_line * tiles;
  }
  const Index widest_element_bytes = (spectral.complex ? 2 : 1) * cache_line_bytes;
  return tiles * fft.full() * widest_element_bytes <= most_fused_tile_bytes;
}

std::unique_ptr<BoundStage> bind_program_stage(const Stage& stage, ThreadPool& threads, SharedTables& tables) {
  return std::make_unique<ProgramStage>(stage, threads, tables);
}

}  // namespace dtfft::detail::cpu
