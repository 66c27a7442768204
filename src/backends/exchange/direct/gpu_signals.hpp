#pragma once

#include <span>
#include <vector>

#include "backends/exchange/direct/gpu_driver.hpp"
#include "backends/exchange/transport.hpp"
#include "backends/exchange/workspace_memory.hpp"

namespace dtfft::detail {

/// Gives each rank of a node memory on its GPU that the others map. Collective on the node.
WorkspaceMemory map_on_node(const Communicators& ranks, Index bytes);

/// The Signals that the GPUs of a node send each other on their streams.
///
/// Each rank has a flag for every peer and Signal. The peer sets it; the rank waits for it, and clears it. Between two
/// ranks `free` and `filled` alternate, and each is sent after the other was cleared, so no Signal is lost. Since the
/// values never change, a CUDA graph can replay these steps.
class GpuSignals {
 public:
  /// Collective on the node.
  explicit GpuSignals(const Communicators& ranks);

  void send(Signal signal, std::span<const int> ranks, Stream stream);
  void receive(Signal signal, std::span<const int> ranks, Stream stream);

  /// Sets all of this rank's flags, and so frees a stream that waits for any. Only a trial can.
  void force() const;

  /// An address on the GPU of `owner`, which the host cannot read.
  [[nodiscard]] const std::uint32_t* flag(Signal signal, int owner, int sender) const;

 private:
  static constexpr Index flags_per_peer = 2;

  const Communicators& ranks_;
  Index flag_count_;
  WorkspaceMemory flags_;
  bool flushes_ = false;
  std::vector<StreamOperation> operations_;

  // For force(). While a stream waits, CUDA may not be able to make these.
  Memory set_flags_;
  GpuObject forcing_stream_;
};

}  // namespace dtfft::detail
