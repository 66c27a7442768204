// When NCCL can run, which a plan on paper asks in any build.
#include <fmt/format.h>

#include <cstdlib>

#include "backends/exchange/nccl/device.hpp"
#include "backends/exchange/nccl/library.hpp"

namespace dtfft::detail {
namespace {

/// NCCL keeps buffers for each peer, direction and channel. Between the GPUs of a node with NVSwitch there are 32
/// channels of 6 MiB. The buffers for other nodes are mostly shared.
constexpr Index near_peer_bytes = Index{2} * 32 * 6 << 20;
constexpr Index far_peer_bytes = Index{2} << 20;

/// Names a later rank that NCCL cannot tell from this one, if there is one. Collective.
std::string shared_gpu(const Communicators& ranks) {
  const char* const host = std::getenv("NCCL_HOSTID");
  NcclDevice mine{.gpu = ranks.gpu_id,
                  .node = ranks.map.node_of[ranks.all.rank()],
                  .host_id = std::hash<std::string_view>{}(host == nullptr ? "" : host)};
  ranks.all.together([&] { mine.bus_id = cuda().bus_id(); });
  const std::vector<NcclDevice> all = ranks.all.all_gather_one(mine);
  const auto twin = std::find_if(all.begin() + ranks.all.rank() + 1, all.end(),
                                 [&](const NcclDevice& other) { return are_one_to_nccl(mine, other); });
  return twin == all.end() ? ""
                           : fmt::format("ranks {} and {} share one GPU, and NCCL needs a whole GPU for each rank",
                                         ranks.all.rank(), twin - all.begin());
}

class NcclTransport final : public Transport {
 public:
  [[nodiscard]] Backend name() const override { return Backend::nccl; }

  [[nodiscard]] TransportTraits traits(const RankMap& /*map*/) const override {
    return {.preference = Preference::second, .replays_in_graph = true, .graphs_are_collective = true};
  }

  [[nodiscard]] Index own_bytes(const RankMap& map, const std::set<int>& peers) const override {
    const auto near = std::ranges::count_if(peers, [&](int peer) { return map.is_near(peer); });
    return near * near_peer_bytes + (std::ssize(peers) - near) * far_peer_bytes;
  }

  [[nodiscard]] std::string why_not(const RankMap& map, Workspace /*workspace*/) const override {
    return map.device == Device::cuda ? "" : "NCCL moves GPU memory only, and needs device=cuda";
  }

  [[nodiscard]] std::string why_not_here(const Communicators& ranks, Index /*bytes*/) const override {
    const std::string missing = ranks.all.first_nonempty(why_no_nccl());
    return missing.empty() ? ranks.all.first_nonempty(shared_gpu(ranks)) : missing;
  }

  [[nodiscard]] std::vector<Component> libraries() const override { return {nccl_library()}; }

  [[nodiscard]] std::unique_ptr<BoundTransport> bind(const Communicators& ranks) const override {
    return bind_nccl(ranks);
  }
};

}  // namespace

const Transport& nccl_transport() {
  static const NcclTransport transport;
  return transport;
}

}  // namespace dtfft::detail
