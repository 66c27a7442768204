// Cuts a Stage into blocks that hold whole lines or planes and fit the cache. Each block is
// gathered, transformed axis by axis, and scattered, so that the field is read once and written once.
#include "backends/fft/fftw/blocked_stage.hpp"

#include <unistd.h>

#include "backends/device/host_copies.hpp"
#include "backends/fft/fftw/lines.hpp"

namespace dtfft::detail {
namespace {

constexpr Index cache_line = 64;

/// A plane is gathered and scattered in strips of about this size, so that only one whole copy of it is in cache.
constexpr Index strip_bytes = Index{64} << 10;

/// A block of strided lines is wide enough for runs of this length, as long as its buffers fit half the level 2 cache.
constexpr Index run_bytes = 1024;
constexpr Index least_block_bytes = Index{64} << 10;

Index block_bytes(Index line_length, Index buffers) {
  static const Index cache = std::clamp<Index>(sysconf(_SC_LEVEL2_CACHE_SIZE), Index{512} << 10, Index{2} << 20);
  return std::max(least_block_bytes, std::min(line_length * run_bytes, cache / 2 / buffers));
}

/// The block between two AxisFfts, in a thread's scratch memory.
struct BlockBuffer {
  Element element;
  Point count{};    ///< Of a whole block.
  Point stride{};   ///< Elements.
  Index start = 0;  ///< Bytes.
  std::array<const AxisFft*, axis_count>
      modes{};  ///< Per axis that is in spectral space, an AxisFft that says what it keeps.

  /// The View for a Box whose first element lies at `origin` of the buffer.
  [[nodiscard]] View at(const Box& origin, const Box& box) const { return View{origin, {0, 0, stride}}.part(box); }
};

struct BlockStep {
  const AxisFft* fft;  ///< Null for the multiplication, which stays in its buffer.
  std::optional<FftwLines> lines;
  int in;
  int out;
};

class BlockedStage final : public BoundStage {
 public:
  BlockedStage(Stage stage, const StageResources& resources)
      : stage_(std::move(stage)),
        axes_(axes_of(stage_.ffts())),
        style_(scatter_style(stage_)),
        threads_(resources.threads) {
    choose_block();
    lay_out_buffers();
    for (BlockStep& step : steps_) {
      if (step.fft != nullptr) {
        const BlockBuffer& in = buffers_[step.in];
        const Box block{{}, in.count};
        const Copy nest = lines_of(*step.fft, in.at(block, block), buffers_[step.out].at(block, block));
        step.lines.emplace(*step.fft, in.element, in.stride[step.fft->axis],
                           Loop{nest.count[0], nest.from.stride[0], nest.to.stride[0]},
                           fftw_effort(stage_, resources.options.effort.value()), resources.tables);
      }
    }
  }

  [[nodiscard]] Index scratch_bytes() const override { return thread_bytes_ * workers(); }

  void run(const RunContext& context) override {
    write_zero_views(stage_.output, context.areas);
    threads_.run([&](int thread) {
      if (thread >= workers()) {
        return;
      }
      const RunContext mine{context.areas, nullptr, context.scratch + thread * thread_bytes_};
      const Box share = Box{{}, {product(blocks_), 1, 1, 1}}.part(0, thread, workers());
      for (Index number = share.start[0]; number < share.end(0); ++number) {
        run_block(mine, block_at(number));
        context.between_blocks(thread);
      }
      store_fence();
    });
  }

 private:
  /// The threads that have work.
  [[nodiscard]] Index workers() const { return std::min<Index>(threads_.size(), product(blocks_)); }

  [[nodiscard]] bool transforms(int axis) const { return std::find(axes_.begin(), axes_.end(), axis) != axes_.end(); }

  /// With two axes, the one that `fft` does not transform.
  [[nodiscard]] int across(const AxisFft& fft) const { return axes_[0] + axes_[1] - fft.axis; }

  /// A block holds the transformed axes whole. It grows along the others so that both sides see long runs.
  void choose_block() {
    const Point& count = stage_.input.box.count;
    const Order source = main_order(stage_.input);
    const Order target = main_order(stage_.output);
    for (int axis = 0; axis < axis_count; ++axis) {
      const bool fastest = axis == source[0] || axis == target[0];
      tile_[axis] = transforms(axis) ? count[axis]
                                     : std::min(count[axis], fastest ? cache_line / stage_.input.element.bytes() : 1);
    }
    const Index line_length = axes_.size() == 1 ? count[axes_[0]] : 1;
    const Index buffers = stage_.ffts().size() > 1 && stage_.multiplier() != nullptr ? 3 : 2;
    const Index budget =
        std::min(block_bytes(line_length, buffers) / stage_.input.element.bytes(), product(count) / threads_.size());
    order_ = transforms(source[0]) ? target : source;
    for (const int axis : order_) {
      const Index room = budget / (product(tile_) / tile_[axis]);
      const Index whole_groups = room > 8 ? room / 8 * 8 : room;
      tile_[axis] = std::max(tile_[axis], room >= count[axis] ? count[axis] : whole_groups);
    }
    for (int axis = 0; axis < axis_count; ++axis) {
      blocks_[axis] = ceil_div(count[axis], tile_[axis]);
    }
  }

  /// Gives a buffer its strides and its place. Steps along a line, and from line to line, are odd numbers of cache
  /// lines, since a power of two would map a whole line to a few cache sets.
  void place(BlockBuffer& buffer, const Order& order, int strip_axis) {
    Point count = buffer.count;
    if (strip_axis >= 0) {
      count[strip_axis] = std::min(count[strip_axis], strip_);
    }
    const Index line = cache_line / buffer.element.bytes();
    Index step = 1;
    for (int i = 0; i < axis_count; ++i) {
      if (i > 0 && step >= 2 * line && (transforms(order[i]) || transforms(order[i - 1]))) {
        step = (ceil_div(step, line) | 1) * line;
      }
      buffer.stride[order[i]] = step;
      step *= count[order[i]];
    }
    buffer.start = thread_bytes_;
    thread_bytes_ += round_up(step * buffer.element.bytes(), cache_line);
  }

  void lay_out_buffers() {
    BlockBuffer buffer{stage_.input.element, tile_};
    for (auto fft = stage_.ffts().rbegin(); fft != stage_.ffts().rend(); ++fft) {
      buffer.modes[fft->axis] = fft->forward() ? nullptr : &*fft;
    }
    const bool two_axes = axes_.size() == 2;
    if (two_axes) {
      const Index line_bytes =
          product(tile_) / std::min(tile_[axes_[0]], tile_[axes_[1]]) * stage_.input.element.bytes();
      strip_ = std::max<Index>(strip_bytes / line_bytes / 8, 1) * 8;
    }
    Order order = main_order(stage_.input);
    if (transforms(order[0])) {  // The lines go in the order in which the scatter wants them.
      order = order_from({order[0], order_[0], order_[1], order_[2]});
    }
    place(buffer, order, two_axes ? across(stage_.ffts().front()) : -1);
    buffers_.push_back(buffer);
    auto next_fft = stage_.ffts().begin();
    for (const StageStep& step : stage_.steps) {
      const int in = static_cast<int>(buffers_.size()) - 1;
      if (std::holds_alternative<Multiply>(step)) {
        steps_.push_back({nullptr, std::nullopt, in, in});
        continue;
      }
      const AxisFft& fft = *next_fft++;
      buffer.element = fft.result(buffer.element);
      buffer.count[fft.axis] = fft.forward() ? fft.full() : fft.length;
      buffer.modes[fft.axis] = fft.forward() ? &fft : nullptr;
      order = order_from({fft.axis, order[0], order[1], order[2]});
      place(buffer, order, two_axes && &fft == &stage_.ffts().back() ? across(fft) : -1);
      buffers_.push_back(buffer);
      steps_.push_back({&fft, std::nullopt, in, in + 1});
    }
  }

  [[nodiscard]] Box block_at(Index number) const {
    Box block = stage_.input.box;
    for (const int axis : order_) {
      const Index first = number % blocks_[axis] * tile_[axis];
      block = block.with(axis, block.start[axis] + first, std::min(tile_[axis], block.count[axis] - first));
      number /= blocks_[axis];
    }
    return block;
  }

  /// A Box as a buffer holds it: a halved axis has another length on each side of its AxisFft.
  static Box held(const BlockBuffer& buffer, const Box& box, int axis) { return box.with(axis, 0, buffer.count[axis]); }

  /// Calls `visit` for the strips of a plane, along `axis`, that hold modes which are kept, or points which are stored.
  template <class Visit>
  void each_strip(const Box& block, const BlockBuffer& buffer, int axis, Index width, Visit visit) const {
    const AxisFft* const fft = buffer.modes[axis];
    const Index length =
        fft != nullptr ? buffer.count[axis] : std::ranges::find(stage_.ffts(), axis, &AxisFft::axis)->points();
    const bool drops = fft != nullptr && fft->drops();
    for (const auto& [first, end] :
         {std::pair(Index{0}, drops ? fft->low : length), std::pair(drops ? length - fft->high : length, length)}) {
      for (Index start = first; start < end; start += width) {
        visit(block.with(axis, start, std::min(width, end - start)));
      }
    }
  }

  static Copy lines_of(const AxisFft& fft, const View& in, const View& out) {
    return canonical({in.box.with(fft.axis, 0, 1).count, in.location, out.location});
  }

  /// Runs a BlockStep on the lines of `box`. The buffers begin at the first elements of `in_origin` and `out_origin`.
  void apply(const RunContext& context, const BlockStep& step, const Box& box, const Box& in_origin,
             const Box& out_origin) const {
    const BlockBuffer& in = buffers_[step.in];
    const BlockBuffer& out = buffers_[step.out];
    std::byte* const from = context.scratch + in.start;
    if (!step.lines) {
      const Operand& multiplier = *stage_.multiplier();
      for (const View& factors : multiplier.views) {
        if (const auto copy = copy_between(factors, in.at(in_origin, box))) {
          if (copy->write == Write::zero) {
            copy_on_host(*copy, nullptr, from, in.element, {});
          } else {
            multiply_on_host(*copy, context.areas[factors.location.area], !multiplier.element.complex, from,
                             in.element);
          }
        }
      }
      return;
    }
    const AxisFft& fft = *step.fft;
    if (const View zeros = in.at(in_origin, fft.zeros_in(box)); !zeros.box.empty()) {
      copy_on_host({zeros.box.count, zeros.location, zeros.location, Write::zero}, nullptr, from, in.element, {});
    }
    const Copy nest = lines_of(fft, in.at(in_origin, box), out.at(out_origin, box));
    for (Index k = 0; k < nest.count[2]; ++k) {
      for (Index j = 0; j < nest.count[1]; ++j) {
        const auto offset = [&](const Location& location) {
          return location.offset + j * location.stride[1] + k * location.stride[2];
        };
        step.lines->run(from + offset(nest.from) * in.element.bytes(),
                        context.scratch + out.start + offset(nest.to) * out.element.bytes(),
                        {nest.count[0], nest.from.stride[0], nest.to.stride[0]});
      }
    }
  }

  void gather(const RunContext& context, const Box& box) const {
    const BlockBuffer& buffer = buffers_.front();
    const View to = buffer.at(box, box);
    for (const View& from : stage_.input.views) {
      if (const auto copy = copy_between(from, to)) {
        convert_on_host(*copy, context.areas[from.location.area], stage_.input.stored(), context.scratch + buffer.start,
                        buffer.element, {.prefetch = true});
      }
    }
  }

  void scatter(const RunContext& context, const Box& box) const {
    const BlockBuffer& buffer = buffers_.back();
    const View from = buffer.at(box, box);
    for (const View& to : stage_.output.views) {
      if (const auto copy = to.zero ? std::nullopt : copy_between(from, to)) {
        convert_on_host(*copy, context.scratch + buffer.start, buffer.element, context.areas[to.location.area],
                        stage_.output.stored(), style_);
      }
    }
  }

  void run_block(const RunContext& context, const Box& block) const {
    if (axes_.size() < 2) {
      gather(context, block);
      Box box = block;
      for (const BlockStep& step : steps_) {
        apply(context, step, box, block, block);
        box = step.lines ? held(buffers_[step.out], box, step.fft->axis) : box;
      }
      scatter(context, box);
      return;
    }
    for (const BlockStep& step : steps_) {
      const bool first = &step == &steps_.front();
      const bool last = &step == &steps_.back();
      const int along = step.lines ? step.fft->axis : axes_[1];
      const int axis = axes_[0] + axes_[1] - along;
      const BlockBuffer& in = buffers_[step.in];
      each_strip(held(in, block, along), in, axis, first || last ? strip_ : in.count[axis], [&](const Box& strip) {
        if (first) {
          gather(context, strip);
        }
        apply(context, step, strip, first ? strip : block, last ? strip : block);
        if (last) {
          scatter(context, held(buffers_.back(), strip, along));
        }
      });
    }
  }

  Stage stage_;
  std::vector<int> axes_;  ///< Those transformed: at most two.
  HostCopyStyle style_;
  ThreadPool& threads_;
  Point tile_{};    ///< The extents of a block.
  Point blocks_{};  ///< How many there are along each axis.
  Order order_{};   ///< In which blocks follow each other.
  Index strip_ = 0;
  Index thread_bytes_ = 0;
  std::vector<BlockBuffer> buffers_;
  std::vector<BlockStep> steps_;
};

}  // namespace

std::unique_ptr<BoundStage> bind_blocked_stage(const Stage& stage, const StageResources& resources) {
  return std::make_unique<BlockedStage>(stage, resources);
}

}  // namespace dtfft::detail
