#include "backends/exchange/direct/host_signals.hpp"

#include <atomic>
#include <thread>

#include "support/fail.hpp"

namespace dtfft::detail {

/// What a rank writes, and its peers read.
struct HostSignals::SignalBoard {
  std::atomic<std::uint64_t> sent;  ///< How many Signals the rank has sent.
  std::atomic<bool> gone;           ///< It will send no more.
};
static_assert(std::atomic<std::uint64_t>::is_always_lock_free);

HostSignals::HostSignals(const Communicators& ranks)
    : ranks_(ranks), memory_(ranks.node, sizeof(SignalBoard)), own_board_(&board_of(ranks.map.rank)) {}

HostSignals::SignalBoard& HostSignals::board_of(int rank) const {
  return *reinterpret_cast<SignalBoard*>(memory_.parts()[ranks_.map.index_on_node(rank)]);
}

void HostSignals::send() { own_board_->sent.fetch_add(1, std::memory_order_release); }

bool HostSignals::try_receive(std::span<const int> ranks, BoundTransport& far) const {
  const std::uint64_t awaited = own_board_->sent.load(std::memory_order_relaxed);
  int looks = 0;
  for (const int rank : ranks) {
    const SignalBoard& board = board_of(rank);
    while (board.sent.load(std::memory_order_acquire) < awaited) {
      if (++looks < looks_in_a_row) {
        continue;
      }
      if (board.gone.load(std::memory_order_acquire) && board.sent.load(std::memory_order_relaxed) < awaited) {
        fail(ErrorCode::invalid_state,
             "rank {} has destroyed its plan, or failed, without finishing this operation. All ranks must call it.",
             rank);
      }
      far.poll();
      ranks_.node.make_progress();
      std::this_thread::yield();
      return false;
    }
  }
  return true;
}

void HostSignals::leave() noexcept { own_board_->gone.store(true, std::memory_order_release); }

}  // namespace dtfft::detail
