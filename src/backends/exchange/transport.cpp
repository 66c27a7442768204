#include "backends/exchange/transport.hpp"

#include <cstring>
#include <thread>

#include "support/fail.hpp"
#include "support/text.hpp"

namespace dtfft::detail {
namespace {

/// Below this, asking what is free would take longer than the rest of the plan.
constexpr Index checked_workspace = Index{16} << 20;

}  // namespace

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

void BoundTransport::check_node_has(Index bytes) const {
  const Index needed = ranks_.map.device == Device::cpu ? ranks_.node.sum(bytes) : bytes;
  ranks_.all.together([&] {
    if (const Index room = needed < checked_workspace ? needed : available_bytes(ranks_.map.device); needed > room) {
      fail(ErrorCode::out_of_memory,
           "the workspace needs {0} bytes ({1}) on the {2} of rank {3}, but {4} bytes are available. Use more {2}s.",
           needed, bytes_text(static_cast<double>(needed)), ranks_.map.device == Device::cpu ? "node" : "GPU",
           ranks_.all.rank(), room);
    }
  });
}

void BoundTransport::reserve(Index bytes) {
  memory_ = {};
  check_node_has(bytes);
  ranks_.all.together([&] {
    memory_ = allocate(ranks_.map.device, bytes);
    if (ranks_.map.device == Device::cpu && bytes > 0) {
      std::memset(memory_.get(), 0, bytes);  // Pages are taken now, near this rank, and not in the first execution.
    }
  });
}

}  // namespace dtfft::detail
