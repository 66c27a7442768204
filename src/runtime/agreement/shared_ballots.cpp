// Each rank posts its Votes in its part of the node's memory, and reads those of all others.
#include <atomic>
#include <cstring>
#include <thread>

#include "runtime/agreement/ballots.hpp"
#include "runtime/host/node_memory.hpp"

namespace dtfft::detail {
namespace {

constexpr std::size_t cache_line_bytes = 64;

struct alignas(cache_line_bytes) PostedVote {
  std::atomic<Index> rounds;  ///< One more than the round that `vote` belongs to.
  Vote vote;
};

struct VoteBoard {
  // A rank that casts round n has counted round n - most_uncounted. So all have cast that one, and have counted the
  // round whose place it takes here.
  std::array<PostedVote, std::size_t{2} * Ballots::most_uncounted> ring;
  std::atomic<bool> has_left;

  PostedVote& at(Index round) { return ring[round % std::ssize(ring)]; }
};

class SharedBallots final : public Ballots {
 public:
  explicit SharedBallots(const Communicator& ranks)
      : ranks_(ranks), rank_(ranks.rank()), memory_(ranks, sizeof(VoteBoard)) {}

  void cast(const Vote& vote) override {
    PostedVote& posted = board_of(rank_).at(cast_);
    std::memcpy(static_cast<void*>(&posted.vote), &vote, vote.bytes());
    posted.rounds.store(++cast_, std::memory_order_release);
  }

  const Tally* try_count() override {
    if (!are_all_in()) {
      ranks_.make_progress();
      std::this_thread::yield();
      return nullptr;
    }
    tally_.first = tally_.last = board_of(rank_).at(counted_).vote;
    for (int rank = 0; rank < ranks_.size(); ++rank) {
      if (has_voted(rank)) {
        tally_.add(board_of(rank).at(counted_).vote);
      } else {
        tally_.add(Vote(Vote::Kind::leaving, rank));
      }
    }
    ++counted_;
    return &tally_;
  }

  void leave() noexcept override { board_of(rank_).has_left.store(true, std::memory_order_release); }

 private:
  [[nodiscard]] VoteBoard& board_of(int rank) const { return *reinterpret_cast<VoteBoard*>(memory_.parts()[rank]); }

  [[nodiscard]] bool has_voted(int rank) const {
    return board_of(rank).at(counted_).rounds.load(std::memory_order_acquire) > counted_;
  }

  [[nodiscard]] bool are_all_in() const {
    for (int looks = 0; looks < looks_in_a_row; looks += ranks_.size()) {
      // Looking at all in one go lets the processor fetch their cache lines together.
      int missing = 0;
      for (int rank = 0; rank < ranks_.size(); ++rank) {
        missing += has_voted(rank) || board_of(rank).has_left.load(std::memory_order_acquire) ? 0 : 1;
      }
      if (missing == 0) {
        return true;
      }
    }
    return false;
  }

  const Communicator& ranks_;
  int rank_;
  NodeMemory memory_;
  Index cast_ = 0;
  Index counted_ = 0;
  Tally tally_;
};

}  // namespace

std::shared_ptr<Ballots> make_shared_ballots(const Communicators& ranks) {
  if (ranks.map.nodes > 1 || ranks.all.any(!NodeMemory::why_not(ranks.all, sizeof(VoteBoard)).empty())) {
    return nullptr;
  }
  std::shared_ptr<Ballots> ballots;
  try {
    ballots = std::make_shared<SharedBallots>(ranks.all);
  } catch (const Error&) {  // Ranks in containers of their own, for one, cannot hand each other a file.
  }
  return ranks.all.any(!ballots) ? nullptr : ballots;
}

}  // namespace dtfft::detail
