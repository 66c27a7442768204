// The host engine. It cuts a Stage into blocks that hold whole lines or planes and fit the cache. Each block is
// gathered, transformed axis by axis, and scattered, so that the field is read once and written once.
#include <unistd.h>

#include "backends/fft/fftw_lines.hpp"
#include "backends/fft/host_copies.hpp"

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

/// The block between two Ops, in a thread's scratch memory.
struct Staged {
  Element element;
  Point count{};                              ///< Of a whole block.
  Point stride{};                             ///< Elements.
  Index start = 0;                            ///< Bytes.
  std::array<const Op*, axis_count> modes{};  ///< Per axis that is in spectral space, an Op that says what it keeps.

  /// The Piece for a Box whose first element lies at `origin` of the buffer.
  [[nodiscard]] Piece at(const Box& origin, const Box& box) const { return Piece{origin, {0, 0, stride}}.part(box); }
};

struct Pass {
  const Op* op;
  std::optional<FftwLines> lines;  ///< None for a multiplication, which stays in its buffer.
  int in;
  int out;
};

class HostTransform final : public StageRunner {
 public:
  HostTransform(Stage stage, Effort effort, ThreadPool& threads)
      : stage_(std::move(stage)), axes_(axes_of(stage_.ops)), style_(scatter_style(stage_)), threads_(threads) {
    choose_block();
    lay_out_buffers();
    for (Pass& pass : passes_) {
      if (pass.op->type == Op::Type::transform) {
        const Staged& in = buffers_[pass.in];
        const Box block{{}, in.count};
        const Copy nest = lines_of(*pass.op, in.at(block, block), buffers_[pass.out].at(block, block));
        pass.lines.emplace(*pass.op, in.element, in.stride[pass.op->axis],
                           Loop{nest.count[0], nest.from.stride[0], nest.to.stride[0]}, fftw_effort(stage_, effort));
      }
    }
  }

  [[nodiscard]] Index scratch_bytes() const override { return thread_bytes_ * threads_.size(); }

  void run(const RunContext& context) override {
    for (const Piece& piece : stage_.scatter) {
      if (piece.zero) {
        copy_on_host({piece.box.count, piece.place, piece.place, Write::zero}, nullptr, context.areas[piece.place.area],
                     stage_.out, {});
      }
    }
    threads_.run([&](int thread) {
      const RunContext mine{context.areas, nullptr, context.scratch + thread * thread_bytes_};
      const Box share = Box{{}, {product(blocks_), 1, 1, 1}}.part(0, thread, threads_.size());
      for (Index number = share.start[0]; number < share.end(0); ++number) {
        run_block(mine, block_at(number));
      }
      store_fence();
    });
  }

 private:
  [[nodiscard]] bool transforms(int axis) const { return std::find(axes_.begin(), axes_.end(), axis) != axes_.end(); }

  /// With two axes, the one that `op` does not transform.
  [[nodiscard]] int across(const Op& op) const { return axes_[0] + axes_[1] - op.axis; }

  static const Piece& largest(const Pieces& pieces) {
    return *std::max_element(pieces.begin(), pieces.end(),
                             [](const Piece& a, const Piece& b) { return a.box.volume() < b.box.volume(); });
  }

  /// A block holds the transformed axes whole. It grows along the others so that both sides see long runs.
  void choose_block() {
    const Point& count = stage_.in_box.count;
    const Order source = order_of(largest(stage_.gather));
    const Order target = order_of(largest(stage_.scatter));
    for (int axis = 0; axis < axis_count; ++axis) {
      const bool fastest = axis == source[0] || axis == target[0];
      tile_[axis] =
          transforms(axis) ? count[axis] : std::min(count[axis], fastest ? cache_line / stage_.in.bytes() : 1);
    }
    const Index line_length = axes_.size() == 1 ? count[axes_[0]] : 1;
    const Index buffers = stage_.ops.size() > 2 ? 3 : 2;
    const Index budget =
        std::min(block_bytes(line_length, buffers) / stage_.in.bytes(), product(count) / threads_.size());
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
  void place(Staged& buffer, const Order& order, int strip_axis) {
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
    Staged buffer{stage_.in, tile_};
    for (auto op = stage_.ops.rbegin(); op != stage_.ops.rend(); ++op) {
      if (op->type == Op::Type::transform) {
        buffer.modes[op->axis] = op->forward() ? nullptr : &*op;
      }
    }
    const bool two_axes = axes_.size() == 2;
    if (two_axes) {
      const Index line_bytes = product(tile_) / std::min(tile_[axes_[0]], tile_[axes_[1]]) * stage_.in.bytes();
      strip_ = std::max<Index>(strip_bytes / line_bytes / 8, 1) * 8;
    }
    Order order = order_of(largest(stage_.gather));
    if (transforms(order[0])) {  // The lines go in the order in which the scatter wants them.
      order = order_from({order[0], order_[0], order_[1], order_[2]});
    }
    place(buffer, order, two_axes ? across(stage_.ops.front()) : -1);
    buffers_.push_back(buffer);
    for (const Op& op : stage_.ops) {
      const int in = static_cast<int>(buffers_.size()) - 1;
      if (op.type == Op::Type::transform) {
        buffer.element = op.result(buffer.element);
        buffer.count[op.axis] = op.forward() ? op.full() : op.length;
        buffer.modes[op.axis] = op.forward() ? &op : nullptr;
        order = order_from({op.axis, order[0], order[1], order[2]});
        place(buffer, order, two_axes && &op == &stage_.ops.back() ? across(op) : -1);
        buffers_.push_back(buffer);
      }
      passes_.push_back({&op, std::nullopt, in, static_cast<int>(buffers_.size()) - 1});
    }
  }

  [[nodiscard]] Box block_at(Index number) const {
    Box block = stage_.in_box;
    for (const int axis : order_) {
      const Index first = number % blocks_[axis] * tile_[axis];
      block = block.with(axis, block.start[axis] + first, std::min(tile_[axis], block.count[axis] - first));
      number /= blocks_[axis];
    }
    return block;
  }

  /// A Box as a buffer holds it: a halved axis has another length on each side of its Op.
  static Box held(const Staged& buffer, const Box& box, int axis) { return box.with(axis, 0, buffer.count[axis]); }

  /// Calls `visit` for the strips of a plane, along `axis`, that hold modes which are kept.
  template <class Visit>
  void each_strip(const Box& block, const Staged& buffer, int axis, Index width, Visit visit) const {
    const Index length = buffer.count[axis];
    const Op* const op = buffer.modes[axis];
    const bool drops = op != nullptr && op->drops();
    for (const auto& [first, end] :
         {std::pair(Index{0}, drops ? op->low : length), std::pair(drops ? length - op->high : length, length)}) {
      for (Index start = first; start < end; start += width) {
        visit(block.with(axis, start, std::min(width, end - start)));
      }
    }
  }

  static Copy lines_of(const Op& op, const Piece& in, const Piece& out) {
    return canonical({in.box.with(op.axis, 0, 1).count, in.place, out.place});
  }

  /// Runs a Pass on the lines of `box`. The buffers begin at the first elements of `in_origin` and `out_origin`.
  void apply(const RunContext& context, const Pass& pass, const Box& box, const Box& in_origin,
             const Box& out_origin) const {
    const Op& op = *pass.op;
    const Staged& in = buffers_[pass.in];
    const Staged& out = buffers_[pass.out];
    std::byte* const from = context.scratch + in.start;
    if (!pass.lines) {
      for (const Piece& factors : stage_.multiplier) {
        if (const auto copy = copy_between(factors, in.at(in_origin, box))) {
          copy->write == Write::zero
              ? copy_on_host(*copy, nullptr, from, in.element, {})
              : multiply_on_host(*copy, context.areas[factors.place.area], stage_.real_multiplier, from, in.element);
        }
      }
      return;
    }
    if (!op.forward() && op.drops()) {
      const Piece dropped = in.at(in_origin, box.with(op.axis, op.low, op.full() - op.low - op.high));
      copy_on_host({dropped.box.count, dropped.place, dropped.place, Write::zero}, nullptr, from, in.element, {});
    }
    const Copy nest = lines_of(op, in.at(in_origin, box), out.at(out_origin, box));
    for (Index k = 0; k < nest.count[2]; ++k) {
      for (Index j = 0; j < nest.count[1]; ++j) {
        const auto offset = [&](const Place& place) {
          return place.offset + j * place.stride[1] + k * place.stride[2];
        };
        pass.lines->run(from + offset(nest.from) * in.element.bytes(),
                        context.scratch + out.start + offset(nest.to) * out.element.bytes(),
                        {nest.count[0], nest.from.stride[0], nest.to.stride[0]});
      }
    }
  }

  void gather(const RunContext& context, const Box& box) const {
    const Staged& buffer = buffers_.front();
    const Piece to = buffer.at(box, box);
    for (const Piece& from : stage_.gather) {
      if (const auto copy = copy_between(from, to)) {
        copy_on_host(*copy, context.areas[from.place.area], context.scratch + buffer.start, buffer.element,
                     {.prefetch = true});
      }
    }
  }

  void scatter(const RunContext& context, const Box& box) const {
    const Staged& buffer = buffers_.back();
    const Piece from = buffer.at(box, box);
    for (const Piece& to : stage_.scatter) {
      if (const auto copy = to.zero ? std::nullopt : copy_between(from, to)) {
        copy_on_host(*copy, context.scratch + buffer.start, context.areas[to.place.area], buffer.element, style_);
      }
    }
  }

  void run_block(const RunContext& context, const Box& block) const {
    if (axes_.size() < 2) {
      gather(context, block);
      Box box = block;
      for (const Pass& pass : passes_) {
        apply(context, pass, box, block, block);
        box = pass.lines ? held(buffers_[pass.out], box, pass.op->axis) : box;
      }
      scatter(context, box);
      return;
    }
    for (const Pass& pass : passes_) {
      const bool first = &pass == &passes_.front();
      const bool last = &pass == &passes_.back();
      const int along = pass.lines ? pass.op->axis : axes_[1];
      const int axis = axes_[0] + axes_[1] - along;
      const Staged& in = buffers_[pass.in];
      each_strip(held(in, block, along), in, axis, first || last ? strip_ : in.count[axis], [&](const Box& strip) {
        if (first) {
          gather(context, strip);
        }
        apply(context, pass, strip, first ? strip : block, last ? strip : block);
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
  std::vector<Staged> buffers_;
  std::vector<Pass> passes_;
};

}  // namespace

std::unique_ptr<StageRunner> make_host_runner(const Stage& stage, Effort effort, ThreadPool& threads) {
  if (stage.ops.empty()) {
    return make_host_copies(stage, threads);
  }
  return std::make_unique<HostTransform>(stage, effort, threads);
}

}  // namespace dtfft::detail
