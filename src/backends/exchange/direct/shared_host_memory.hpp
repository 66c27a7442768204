#pragma once

#include "backends/exchange/transport.hpp"
#include "runtime/host/node_memory.hpp"

namespace dtfft::detail {

/// Memory that all ranks of a node map, and the Signals that their hosts send through it.
class SharedHostMemory {
 public:
  /// Gives each rank a part of as many bytes as it asks for. Collective on the node.
  SharedHostMemory(const Communicators& ranks, Index bytes);
  SharedHostMemory(const SharedHostMemory&) = delete;
  SharedHostMemory& operator=(const SharedHostMemory&) = delete;
  ~SharedHostMemory() { leave(); }

  /// By the ranks of the node.
  [[nodiscard]] const std::vector<std::byte*>& parts() const { return parts_; }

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
  std::vector<std::byte*> parts_;
  SignalBoard* own_board_ = nullptr;
};

}  // namespace dtfft::detail
