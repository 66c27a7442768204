#include "backends/exchange/direct/direct.hpp"

#include "support/fail.hpp"

namespace dtfft::detail {
namespace {

std::unique_ptr<BoundTransport> bind_far_transport(const Communicators& ranks) {
  const Transport& nccl = nccl_transport();
  try {
    if (ranks.map.nodes > 1 && nccl.why_not(ranks.map, Workspace::own).empty() && nccl.why_not_here(ranks, 0).empty()) {
      return nccl.bind(ranks);
    }
  } catch (const TransportUnavailable&) {  // MPI carries the blocks instead.
  }
  return p2p_transport().bind(ranks);
}

class DirectTransport final : public Transport {
 public:
  [[nodiscard]] Backend name() const override { return Backend::direct; }

  /// No model knows whether peer access between distinct GPUs is fast, and a GPU alone on its node has no peer.
  [[nodiscard]] TransportTraits traits(const RankMap& map) const override {
    const bool gpu_each =
        map.device == Device::cuda && map.size() > 1 && (!map.one_gpu_per_node || map.nodes == map.size());
    return {.preference = gpu_each ? Preference::last : Preference::first,
            .must_win_measurement = !map.one_gpu_per_node,
            .is_probed = !map.one_gpu_per_node,
            .maps_peers = true,
            .replays_in_graph = map.nodes == 1 && !map.plans_may_overlap,
            .registers_buffers = map.nodes > 1 && p2p_transport().traits(map).registers_buffers};
  }

  [[nodiscard]] Index own_bytes(const RankMap& map, const std::set<int>& peers) const override {
    return map.device == Device::cuda ? nccl_transport().own_bytes(map, peers) : 0;
  }

  [[nodiscard]] std::string why_not(const RankMap& /*map*/, Workspace workspace) const override {
    if (workspace == Workspace::caller) {
      return "other ranks cannot map a caller's workspace, so direct needs workspace=own or workspace=shared";
    }
    return "";
  }

  [[nodiscard]] std::string why_not_here(const Communicators& ranks, Index bytes) const override {
    return ranks.map.device == Device::cpu && ranks.all.size() > 1 ? why_no_host_window(ranks, bytes) : "";
  }

  [[nodiscard]] std::unique_ptr<BoundTransport> bind(const Communicators& ranks) const override {
    return ranks.map.device == Device::cuda ? bind_gpu_window(ranks) : bind_host_window(ranks);
  }
};

}  // namespace

const Transport& direct_transport() {
  static const DirectTransport transport;
  return transport;
}

BoundDirect::BoundDirect(const Communicators& ranks) : BoundTransport(ranks), far_(bind_far_transport(ranks)) {}

void map_together(const Communicators& ranks, const std::function<void()>& work) {
  try {
    ranks.all.together(work);
  } catch (const Error& error) {
    throw TransportUnavailable(fmt::format("backend=direct cannot share the workspace: {} Use p2p.", error.what()));
  }
}

}  // namespace dtfft::detail
