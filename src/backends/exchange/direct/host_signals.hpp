#pragma once

#include "backends/exchange/transport.hpp"
#include "runtime/host/node_memory.hpp"

namespace dtfft::detail {

/// The Signals that the hosts of a node send each other, through memory that all of them map.
class HostSignals {
 public:
  /// Collective on the node.
  explicit HostSignals(const Communicators& ranks);
  HostSignals(const HostSignals&) = delete;
  HostSignals& operator=(const HostSignals&) = delete;
  ~HostSignals() { leave(); }

  void send();

  /// Whether `ranks` have sent as many Signals as this one. If not, it lets `far` and other processes run.
  bool try_receive(std::span<const int> ranks, BoundTransport& far) const;

  /// Tells the others that this rank will send no more. The plan and its ranks may be gone by then.
  void leave() noexcept;

 private:
  struct SignalBoard;

  [[nodiscard]] SignalBoard& board_of(int rank) const;

  const Communicators& ranks_;
  NodeMemory memory_;
  SignalBoard* own_board_;
};

}  // namespace dtfft::detail
