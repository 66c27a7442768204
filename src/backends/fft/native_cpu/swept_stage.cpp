// Turns a Stage into Sweeps. If there are several, each block of the Stage goes through all of them in turn.
#include "backends/fft/native_cpu/swept_stage.hpp"

#include <algorithm>

#include "backends/device/host_copies.hpp"
#include "backends/fft/native_cpu/cache_blocks.hpp"
#include "backends/fft/native_cpu/sweep.hpp"

namespace dtfft::detail::cpu {
namespace {

/// Whether the lines lie in rows on both sides, but along different axes. A tile's lanes can follow only one.
bool rows_cross(const Stage& stage, int axis) {
  const int source = main_order(stage.input)[0];
  const int target = main_order(stage.output)[0];
  return source != target && source != axis && target != axis;
}

/// Whether a Stage transforms two axes, and neither is the fastest of its input.
bool reads_across_planes(const Stage& stage) {
  return stage.ffts().size() > 1 && !stage.steps.needs_whole(main_order(stage.input)[0]);
}

class SweptStage final : public BoundStage {
 public:
  /// The `fold` has been applied to the Stage.
  SweptStage(const Stage& stage, const FieldFold& fold, ThreadPool& threads, SharedTables& tables)
      : output_(stage.output), fold_(fold), threads_(threads) {
    const InstructionSet set = chosen_instruction_set();
    AxisFfts ffts = stage.ffts();
    const AxisFft fft = ffts[0];
    if (ffts.size() > 1) {
      blocks_ = CacheBlocks::between(stage, fft, ffts[1], threads.size(), fold);
    } else if (rows_cross(stage, fft.axis) && !has_long_lines(fft)) {
      blocks_ = CacheBlocks::before_output(stage, fft.axis, threads.size());
      ffts.push_back(no_fft(stage.output.box, fft.axis));
    }
    sweeps_.reserve(ffts.size());
    for (std::size_t i = 0; i < ffts.size(); ++i) {
      add_sweep(stage, {ffts[i]}, i + 1 == ffts.size(), set, tables);
    }
    if (ffts.size() == 2 && blocks_.value().are_planes()) {
      tiled_bytes_ = sweeps_[0].hand_tiles_to(sweeps_[1]);
    }
    workers_ = std::clamp<Index>(blocks_ ? blocks_->count() : sweeps_[0].groups(output_.box), 1, threads.size());
  }

  [[nodiscard]] Index scratch_bytes() const override { return workers_ * thread_bytes(); }

  void run(const RunContext& context) override {
    write_zero_views(output_, context.areas);
    threads_.run([&](int thread) {
      if (thread < workers_) {
        run_share(context, context.scratch + thread * thread_bytes(), thread);
        store_fence();
      }
    });
  }

 private:
  [[nodiscard]] Index buffer_bytes() const { return tiled_bytes_.value_or(blocks_ ? blocks_->buffer_bytes() : 0); }
  [[nodiscard]] Index thread_bytes() const { return sweep_bytes_ + buffer_bytes(); }

  void add_sweep(const Stage& stage, const StageSteps& steps, bool last, const InstructionSet& set,
                 SharedTables& tables) {
    const bool first = sweeps_.empty();
    const Stage part{.name = stage.name,
                     .input = first ? stage.input : blocks_.value().buffer(),
                     .output = last ? stage.output : blocks_.value().buffer(),
                     .steps = steps,
                     .scale = last ? stage.scale : 1};
    HostCopyStyle scatter = scatter_style(stage);
    scatter.stream = scatter.stream && !stage.output.as_floats;
    const bool spills = buffer_bytes() > cached_buffer_bytes;
    // An input that is read across planes comes in short, distant runs. Prefetching the buffer gains more there.
    const bool prefetches_buffer = first && spills && reads_across_planes(stage);
    const SweepStyle style{.prefetch_input = (first || spills) && !prefetches_buffer,
                           .prefetch_output = (last && !scatter.stream) || prefetches_buffer,
                           .claim_output = last && scatter.claim,
                           .stream_output = last && scatter.stream,
                           .threads = blocks_ ? 1 : threads_.size(),
                           .fields = fold_.fields_along(steps.ffts()[0].axis)};
    sweep_bytes_ = std::max(sweep_bytes_, sweeps_.emplace_back(part, style, set, tables).scratch_bytes());
  }

  void run_share(const RunContext& context, std::byte* scratch, int thread) const {
    const Addresses areas = context.areas;
    if (!blocks_) {
      constexpr Index bytes_between_polls = Index{512} << 10;
      const Index parts = context.poll == nullptr ? 1 : ceil_div(output_.bytes(), workers_ * bytes_between_polls);
      for (Index part = 0; part < parts; ++part) {
        sweeps_[0].run(output_.box, {areas}, scratch, {.part = thread * parts + part, .parts = workers_ * parts});
        context.between_blocks(thread);
      }
      return;
    }
    const auto buffer = reinterpret_cast<std::uintptr_t>(scratch + sweep_bytes_);
    const Box share = Box{{}, {blocks_->count()}}.part(0, thread, workers_);
    for (Index number = share.start[0]; number < share.end(0); ++number) {
      const Box block = blocks_->block(number);
      Box next_block = number + 1 < share.end(0) ? blocks_->block(number + 1) : Box{};
      for (const Sweep& sweep : sweeps_) {
        sweep.run(block, {areas, buffer - (tiled_bytes_ ? 0 : blocks_->offset_of(block))}, scratch,
                  {.next_box = std::exchange(next_block, {})});
      }
      context.between_blocks(thread);
    }
  }

  Operand output_;
  FieldFold fold_;
  ThreadPool& threads_;
  std::optional<CacheBlocks> blocks_;
  std::vector<Sweep> sweeps_;
  std::optional<Index> tiled_bytes_;  ///< If the buffer is a TiledPlane.
  Index sweep_bytes_ = 0;
  Index workers_ = 1;  ///< The threads that have work.
};

}  // namespace

std::unique_ptr<BoundStage> bind_swept_stage(const Stage& stage, ThreadPool& threads, SharedTables& tables) {
  const FieldFold fold = FieldFold::of(stage);
  return std::make_unique<SweptStage>(fold.applied_to(stage), fold, threads, tables);
}

}  // namespace dtfft::detail::cpu
