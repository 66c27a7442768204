#include "runtime/agreement/ballots.hpp"

#include <compare>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "runtime/host/fork_watch.hpp"

namespace dtfft::detail {
namespace {

std::pair<Vote::Kind, std::string_view> place_of(const Vote& vote) {
  return {vote.kind, vote.kind == Vote::Kind::call ? vote.text() : ""};
}

/// Has the Ballots of this process leave when MPI_Finalize begins. No request may outlast that, and a rank that goes
/// there early must not leave the others waiting in a call.
class LeavingAtFinalize {
 public:
  LeavingAtFinalize() {
    int key = MPI_KEYVAL_INVALID;
    check_mpi(MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_finalize, &key, nullptr), "MPI_Comm_create_keyval");
    check_mpi(MPI_Comm_set_attr(MPI_COMM_SELF, key, this), "MPI_Comm_set_attr");
  }

  void add(const std::shared_ptr<Ballots>& ballots) {
    const std::lock_guard lock(mutex_);
    std::erase_if(all_, [](const std::weak_ptr<Ballots>& earlier) { return earlier.expired(); });
    all_.push_back(ballots);
  }

 private:
  static int on_finalize(MPI_Comm /*self*/, int /*key*/, void* leaving, void* /*extra*/) {
    LeavingAtFinalize& self = *static_cast<LeavingAtFinalize*>(leaving);
    if (self.fork_watch_.is_in_child()) {
      return MPI_SUCCESS;
    }
    std::vector<std::weak_ptr<Ballots>>& all = self.all_;
    const auto has_left = [](const std::weak_ptr<Ballots>& weak) {
      const std::shared_ptr<Ballots> ballots = weak.lock();
      if (ballots) {
        ballots->leave();
      }
      return !ballots || ballots->has_settled();
    };
    while (!all.empty()) {
      std::erase_if(all, has_left);
      std::this_thread::yield();
    }
    return MPI_SUCCESS;
  }

  ForkWatch fork_watch_;
  std::mutex mutex_;
  std::vector<std::weak_ptr<Ballots>> all_;
};

}  // namespace

Vote::Vote(Kind what, int whose, std::string_view words, ErrorCode cause) : kind(what), rank(whose), code(cause) {
  constexpr std::string_view cut = "...";
  std::size_t kept = words.size();
  if (kept > letters.size()) {
    kept = letters.size() - cut.size();
    while (kept > 0 && (static_cast<unsigned char>(words[kept]) & 0xC0U) == 0x80U) {  // Within a character of UTF-8.
      --kept;
    }
  }
  length = words.copy(letters.data(), kept);
  if (kept < words.size()) {
    length += cut.copy(&letters[kept], cut.size());
  }
}

void Tally::add(const Vote& vote) {
  const auto to_first = place_of(vote) <=> place_of(first);
  if (std::is_lt(to_first) || (std::is_eq(to_first) && vote.rank < first.rank)) {
    first = vote;
  }
  const auto to_last = place_of(vote) <=> place_of(last);
  if (std::is_gt(to_last) || (std::is_eq(to_last) && vote.rank < last.rank)) {
    last = vote;
  }
}

std::shared_ptr<Ballots> make_ballots(const Communicators& ranks) {
  std::shared_ptr<Ballots> ballots = make_shared_ballots(ranks);
  if (!ballots) {
    ballots = make_message_ballots(ranks.all);
  }
  static LeavingAtFinalize& leaving = *new LeavingAtFinalize;  // MPI_Finalize may come after static objects have ended.
  leaving.add(ballots);
  return ballots;
}

}  // namespace dtfft::detail
