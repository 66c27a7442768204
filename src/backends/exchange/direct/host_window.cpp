// `direct` on CPUs: the workspaces of a node lie in memory that all its ranks map.
#include "backends/exchange/direct/direct.hpp"
#include "backends/exchange/direct/host_signals.hpp"
#include "support/fail.hpp"

namespace dtfft::detail {
namespace {

class HostWindow final : public BoundDirect {
 public:
  explicit HostWindow(const Communicators& ranks) : BoundDirect(ranks) {
    map_together(ranks, [&] { signals_ = std::make_unique<HostSignals>(ranks); });
  }

  void send(Signal /*signal*/, std::span<const int> /*ranks*/, Stream /*stream*/) override { signals_->send(); }

  bool try_receive(Signal /*signal*/, std::span<const int> ranks, Stream /*stream*/) override {
    return signals_->try_receive(ranks, *far_);
  }

  void abandon() noexcept override {
    signals_->leave();
    BoundDirect::abandon();
  }

 private:
  std::unique_ptr<HostSignals> signals_;
};

}  // namespace

std::string why_no_host_window(const Communicators& ranks, Index bytes) {
  return ranks.all.first_nonempty(
      NodeMemory::why_not(ranks.node, page_bytes() + bytes, PromisedPages::untaken_bytes(true)));
}

WorkspaceMemory map_host_workspaces(const Communicators& ranks, Index bytes) {
  const std::string reason = why_no_host_window(ranks, bytes);
  WorkspaceMemory memory;
  map_together(ranks, [&] {
    if (!reason.empty()) {
      fail(ErrorCode::unsupported, "{}.", reason);
    }
    const auto mapped = std::make_shared<NodeMemory>(ranks.node, std::max<Index>(bytes, 1), false);
    memory = {mapped->parts()[ranks.node.rank()], mapped->parts(), mapped};
  });
  return memory;
}

std::unique_ptr<BoundTransport> bind_host_window(const Communicators& ranks) {
  return std::make_unique<HostWindow>(ranks);
}

}  // namespace dtfft::detail
