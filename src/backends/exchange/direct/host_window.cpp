// `direct` on CPUs: the workspaces of a node lie in memory that all its ranks map.
#include "backends/exchange/direct/direct.hpp"
#include "backends/exchange/direct/shared_host_memory.hpp"
#include "runtime/hooks.hpp"
#include "support/fail.hpp"

namespace dtfft::detail {
namespace {

class HostWindow final : public BoundDirect {
 public:
  explicit HostWindow(const Communicators& ranks) : BoundDirect(ranks, 0) {}

  void reserve(Index bytes) override {
    bases_.clear();
    window_.reset();
    check_node_has(bytes);
    const std::string reason = why_no_host_window(ranks_, bytes);
    ranks_.all.together([] { fault_point("allocating a shared window", ErrorCode::out_of_memory); });
    map_together([&] {
      if (!reason.empty()) {
        fail(ErrorCode::unsupported, "{}.", reason);
      }
      bases_ = window_.emplace(ranks_, bytes).parts();
    });
  }

  void send(Signal /*signal*/, std::span<const int> /*ranks*/, Stream /*stream*/) override { window_.value().send(); }

  bool try_receive(Signal /*signal*/, std::span<const int> ranks, Stream /*stream*/) override {
    return window_.value().try_receive(ranks, *far_);
  }

  void abandon() noexcept override {
    if (window_) {
      window_->leave();
    }
    BoundDirect::abandon();
  }

 private:
  std::optional<SharedHostMemory> window_;
};

}  // namespace

std::string why_no_host_window(const Communicators& ranks, Index bytes) {
  return ranks.all.first_nonempty(NodeMemory::why_not(ranks.node, page_bytes() + bytes));
}

std::unique_ptr<BoundTransport> bind_host_window(const Communicators& ranks) {
  return std::make_unique<HostWindow>(ranks);
}

}  // namespace dtfft::detail
