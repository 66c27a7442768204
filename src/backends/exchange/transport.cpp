#include "backends/exchange/transport.hpp"

#include <thread>

#include "runtime/mpi/watch.hpp"

namespace dtfft::detail {

std::span<const Transport* const> all_transports() {
  static const std::array all{&direct_transport(), &nccl_transport(), &p2p_transport(), &alltoall_transport()};
  return all;
}

const Transport& transport_named(Backend name) {
  const auto all = all_transports();
  return **std::find_if(all.begin(), all.end(), [&](const Transport* transport) { return transport->name() == name; });
}

bool gpus_reach_other_nodes(const Communicators& ranks) {
  return ranks.map.device == Device::cuda && ranks.map.nodes > 1 && nccl_transport().why_not_here(ranks, 0).empty();
}

std::unique_ptr<BoundTransport> bind_transport(Backend name, const Communicators& ranks) {
  auto bound = (ranks.all.size() == 1 ? p2p_transport() : transport_named(name)).bind(ranks);
  if (!ranks.binds_trial) {
    ranks.kept_while_planning.reset();  // The workspace may need its memory.
  }
  return bound;
}

void BoundTransport::synchronize(Stream stream) const {
  if (ranks_.map.size() == 1 || !mpi_is_active()) {
    cuda().synchronize(stream);
    return;
  }
  while (!cuda().is_idle(stream)) {
    check_health();
    keep_watch(ranks_);
    ranks_.all.make_progress();  // A peer may need a message of the caller's before it comes to this operation.
    std::this_thread::yield();
  }
  check_health();
}

}  // namespace dtfft::detail
