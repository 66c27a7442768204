#include "backends/device/host_copies.hpp"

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

class HostCopies final : public BoundStage {
 public:
  HostCopies(const Stage& stage, ThreadPool& threads)
      : list_(copies_of(stage)),
        source_(stage.input.stored()),
        target_(stage.output.stored()),
        style_(scatter_style(stage)),
        threads_(threads) {
    std::transform(list_.copies.begin(), list_.copies.end(), list_.copies.begin(), canonical);
    style_.prefetch = true;
  }

  void run(const RunContext& context) override { run_copies(context, list_.copies); }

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

  StageCopies list_;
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
