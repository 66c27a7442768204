#include "backends/device/host_copies.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

#include "runtime/hooks.hpp"

namespace dtfft::detail {
namespace {

/// From this size on, the first of a Stage's output has left the cache before anything reads it.
constexpr Index streamed_bytes = Index{3} << 20;

/// Shorter runs have few whole cache lines, and only those can be streamed.
constexpr Index least_streamed_run_bytes = 256;

const View& main_view(const Operand& operand) {
  return *std::ranges::max_element(operand.views, {}, [](const View& view) { return view.box.volume(); });
}

bool has_long_runs(const Operand& operand) {
  const View& view = main_view(operand);
  const Copy nest = canonical({view.box.count, view.location, view.location});
  return nest.to.stride[0] == 1 && nest.count[0] * operand.stored().bytes() >= least_streamed_run_bytes;
}

/// Makes one canonical Copy of two, if the second repeats the first at an equal distance. The last axis counts
/// the repeats.
bool try_to_repeat(Copy& first, const Copy& next) {
  constexpr int axis = axis_count - 1;
  Copy both = first;
  if (first.count[axis] == 1) {
    both.from.stride[axis] = next.from.offset - first.from.offset;
    both.to.stride[axis] = next.to.offset - first.to.offset;
  }
  Copy expected = both;
  expected.count[axis] = 1;
  for (Location* side : {&expected.from, &expected.to}) {
    side->offset += first.count[axis] * std::exchange(side->stride[axis], 0);
  }
  if (expected != next) {
    return false;
  }
  ++both.count[axis];
  first = both;
  return true;
}

/// The same moves in fewer and longer Copies, which go through each target from one end to the other.
std::vector<Copy> joined(std::vector<Copy> copies) {
  if (std::ranges::count(copies, Write::add, &Copy::write) > 0) {
    return copies;  // Sums keep their order.
  }
  std::ranges::sort(copies, {}, [](const Copy& copy) { return std::tuple(copy.to.area, copy.to.offset); });
  std::vector<Copy> fewer;
  for (const Copy& copy : copies) {
    if (fewer.empty() || !try_to_repeat(fewer.back(), copy)) {
      fewer.push_back(copy);
    }
  }
  std::ranges::transform(fewer, fewer.begin(), canonical);
  return fewer;
}

class HostCopies final : public BoundStage {
 public:
  HostCopies(const Stage& stage, ThreadPool& threads)
      : list_(copies_of(stage)),
        source_(stage.input.stored()),
        target_(stage.output.stored()),
        style_(scatter_style(stage)),
        threads_(threads) {
    std::transform(list_.copies.begin(), list_.copies.end(), list_.copies.begin(), canonical);
    all_ = joined(list_.copies);
    if (std::ranges::all_of(stage.input.views, [](const View& view) { return view.sender < 0; })) {
      list_ = {};  // Rounds have thousands, and nothing is unpacked by sender.
    }
    style_.prefetch = true;
  }

  void run(const RunContext& context) override { run_copies(context, all_); }

  void unpack(const RunContext& context, int sender) override {
    const auto [first, count] = list_.from(sender);
    run_copies(context, std::span(list_.copies).subspan(first, count));
  }

 private:
  void run_copies(const RunContext& context, std::span<const Copy> copies) {
    const Addresses areas = context.areas;
    threads_.run([&](int thread) {
      for (const Copy& copy : copies) {
        int outermost = axis_count - 1;
        while (outermost > 0 && copy.count[outermost] < threads_.size()) {
          --outermost;
        }
        const Box whole{{}, copy.count};
        const Box mine = whole.part(outermost, thread, threads_.size());
        if (!mine.empty()) {
          const Copy share{mine.count, View{whole, copy.from}.part(mine).location,
                           View{whole, copy.to}.part(mine).location, copy.write};
          convert_on_host(share, areas[copy.from.area], source_, areas[copy.to.area], target_, style_);
        }
        context.between_blocks(thread);
      }
      store_fence();
    });
  }

  StageCopies list_;  ///< By sender, if any message brings input.
  std::vector<Copy> all_;
  Element source_;
  Element target_;
  HostCopyStyle style_;
  ThreadPool& threads_;
};

}  // namespace

Order main_order(const Operand& operand) { return order_of(main_view(operand)); }

HostCopyStyle scatter_style(const Stage& stage) {
  Index bytes = 0;
  for (const View& view : stage.output.views) {
    bytes += view.box.volume() * stage.output.stored().bytes();
  }
  bytes = std::max(bytes, stage.bytes_of_all_slices);
  const bool stream = (bytes >= streamed_bytes && has_long_runs(stage.output)) || test_hooks().host_always_streams;
  return {
      .scale = stage.scale, .stream = stream, .claim = !stream && !stage.is_copy() && stage.output.views.size() > 1};
}

void write_zero_views(const Operand& output, Addresses areas) {
  for (const View& view : output.views) {
    if (view.zero) {
      copy_on_host({view.box.count, view.location, view.location, Write::zero}, nullptr, areas[view.location.area],
                   output.stored(), {});
    }
  }
}

std::unique_ptr<BoundStage> bind_host_copies(const Stage& stage, ThreadPool& threads) {
  return std::make_unique<HostCopies>(stage, threads);
}

}  // namespace dtfft::detail
