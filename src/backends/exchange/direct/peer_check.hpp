#pragma once

#include <memory>

#include "backends/exchange/direct/gpu_signals.hpp"

namespace dtfft::detail {

/// On some machines peer access is granted, and writes are lost or hang. So each rank stores a little to each other one
/// from a kernel, and signals, on a stream of its own. Throws TransportUnavailable unless all of it arrives in time, or
/// GpuIsStuck. Collective.
void check_peer_writes(const Communicators& ranks, const std::shared_ptr<GpuSignals>& signals);

}  // namespace dtfft::detail
