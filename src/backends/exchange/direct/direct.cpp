#include "backends/exchange/direct/direct.hpp"

#include "backends/exchange/mpi_exchange.hpp"
#include "support/fail.hpp"

namespace dtfft::detail {
namespace {

/// A GPU's mapped workspace comes from cuMemCreate. libfabric's EFA provider fails on such memory, and UCX warns of it.
std::unique_ptr<BoundTransport> bind_far_transport(const Communicators& ranks) {
  try {
    if (gpus_reach_other_nodes(ranks)) {
      return nccl_transport().bind(ranks);
    }
  } catch (const TransportUnavailable&) {  // MPI carries the blocks instead.
  }
  return bind_p2p_through_host(ranks);
}

Trust trust_in_peer_access(const RankMap& map) {
  if (map.one_gpu_per_node || map.peer_access == PeerAccess::nvlink) {
    return Trust::always;
  }
  return map.peer_access == PeerAccess::doubtful ? Trust::after_measuring : Trust::never;
}

class DirectTransport final : public Transport {
 public:
  [[nodiscard]] Backend name() const override { return Backend::direct; }

  [[nodiscard]] TransportTraits traits(const RankMap& map) const override {
    const bool gpus_cross_nodes = map.device == Device::cuda && map.nodes > 1;
    const bool has_no_peers = gpus_cross_nodes && map.nodes == map.size();
    const Trust trust = trust_in_peer_access(map);
    return {.preference = has_no_peers || trust != Trust::always ? Preference::last : Preference::first,
            .trust = trust,
            .maps_peers = true,
            .stages_through_host = gpus_cross_nodes && !map.gpus_reach_other_nodes,
            .replays_in_graph = map.nodes == 1 && !map.plans_may_overlap};
  }

  [[nodiscard]] Index own_bytes(const RankMap& map, const std::set<int>& peers) const override {
    return map.device == Device::cuda && map.gpus_reach_other_nodes ? nccl_transport().own_bytes(map, peers) : 0;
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
