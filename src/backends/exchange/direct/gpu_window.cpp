// `direct` on GPUs: the ranks of a node map each other's workspace, and signal on their streams.
//
// Threads may run their plans in another order on each rank. A stream that waited for one plan would then hold up the
// other, which the peer needs first. So where MPI allows such threads, the hosts signal instead.
#include "backends/exchange/direct/direct.hpp"
#include "backends/exchange/direct/gpu_signals.hpp"
#include "backends/exchange/direct/host_signals.hpp"
#include "backends/exchange/direct/peer_check.hpp"

namespace dtfft::detail {
namespace {

class GpuWindow final : public BoundDirect {
 public:
  GpuWindow(const Communicators& ranks, std::shared_ptr<GpuSignals> signals)
      : BoundDirect(ranks), gpu_signals_(std::move(signals)) {
    if (ranks.map.plans_may_overlap) {
      map_together(ranks, [&] { host_signals_.emplace(ranks); });
    }
  }

  void send(Signal signal, std::span<const int> ranks, Stream stream) override {
    if (host_signals_) {
      synchronize(stream);
      host_signals_->send();
    } else {
      gpu_signals_->send(signal, ranks, stream);
    }
  }

  bool try_receive(Signal signal, std::span<const int> ranks, Stream stream) override {
    if (host_signals_) {
      return host_signals_->try_receive(ranks, *far_);
    }
    gpu_signals_->receive(signal, ranks, stream);
    return true;
  }

  [[nodiscard]] bool try_drain() override {
    gpu_signals_->force();
    return BoundDirect::try_drain();
  }

  [[nodiscard]] bool blocks() const override { return !signals_need_host() || BoundDirect::blocks(); }
  [[nodiscard]] bool signals_need_host() const override { return ranks_.map.plans_may_overlap; }

 private:
  std::shared_ptr<GpuSignals> gpu_signals_;
  std::optional<HostSignals> host_signals_;
};

}  // namespace

WorkspaceMemory map_gpu_workspaces(const Communicators& ranks, Index bytes) {
  WorkspaceMemory memory;
  map_together(ranks, [&] { memory = map_on_node(ranks, bytes); });
  return memory;
}

std::unique_ptr<BoundTransport> bind_gpu_window(const Communicators& ranks) {
  std::shared_ptr<GpuSignals> signals;
  map_together(ranks, [&] { signals = std::make_shared<GpuSignals>(ranks); });
  if (!ranks.map.one_gpu_per_node) {
    check_peer_writes(ranks, signals);
  }
  return std::make_unique<GpuWindow>(ranks, std::move(signals));
}

}  // namespace dtfft::detail
