#include "backends/exchange/transport.hpp"

#include <thread>

namespace dtfft::detail {

std::span<const Transport* const> all_transports() {
  static const std::array all{&direct_transport(), &nccl_transport(), &p2p_transport(), &alltoall_transport()};
  return all;
}

const Transport& transport_named(Backend name) {
  const auto all = all_transports();
  return **std::find_if(all.begin(), all.end(), [&](const Transport* transport) { return transport->name() == name; });
}

std::unique_ptr<BoundTransport> bind_transport(Backend name, const Communicators& ranks) {
  return (ranks.all.size() == 1 ? p2p_transport() : transport_named(name)).bind(ranks);
}

void BoundTransport::synchronize(Stream stream) const {
  if (ranks_.map.size() == 1 || !mpi_is_active()) {
    cuda().synchronize(stream);
    return;
  }
  while (!cuda().is_idle(stream)) {
    check_health();
    ranks_.all.make_progress();  // A peer may need a message of the caller's before it comes to this operation.
    std::this_thread::yield();
  }
  check_health();
}

}  // namespace dtfft::detail
