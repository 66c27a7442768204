#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <optional>
#include <string_view>

#include "runtime/mpi/communicators.hpp"

namespace dtfft::detail {

/// What one rank says in one round of an Agreement. It carries its own text, so a rank that refuses a `start` need
/// not stay to explain why.
struct Vote {
  enum class Kind { leaving, refusal, call };

  Vote() = default;

  /// A text that is too long is cut.
  Vote(Kind what, int whose, std::string_view words = "", ErrorCode cause = ErrorCode::internal);

  [[nodiscard]] std::string_view text() const { return {letters.data(), length}; }

  /// How much of it is in use. That of a transform is one cache line.
  [[nodiscard]] std::size_t bytes() const { return offsetof(Vote, letters) + length; }

  Kind kind = Kind::leaving;
  int rank = 0;
  ErrorCode code = ErrorCode::internal;  ///< Of a refusal.
  unsigned length = 0;
  std::array<char, 488> letters{};  ///< The name of the call, or the cause of the refusal.
};

/// The two ends of a round's Votes, in the order of their kinds and the names of their calls. Of Votes that are alike
/// it has the lowest rank's. That is enough to tell who left, who refused or who differs.
struct Tally {
  void add(const Vote& vote);

  Vote first;
  Vote last;
};

/// Brings every rank's Vote to all ranks, round after round. No call waits.
class Ballots {
 public:
  /// A rank may have cast so many Votes whose rounds it has not counted.
  static constexpr int most_uncounted = 8;

  virtual ~Ballots() = default;

  virtual void cast(const Vote& vote) = 0;

  /// The Tally of the oldest round that is not counted, if all Votes are in. It lasts until the next call.
  virtual const Tally* try_count() = 0;

  /// Casts `leaving` in all further rounds. The plan and its ranks may be gone by then.
  virtual void leave() noexcept = 0;

  /// After leave(), whether it can be destroyed.
  virtual bool has_settled() noexcept { return true; }
};

/// Collective. They leave at MPI_Finalize, if they have not before.
std::shared_ptr<Ballots> make_ballots(const Communicators& ranks);

/// Through flags in shared memory. Null on all ranks, unless they are on one node that has the room. Collective.
std::shared_ptr<Ballots> make_shared_ballots(const Communicators& ranks);

/// Through a non-blocking reduction. Collective.
std::shared_ptr<Ballots> make_message_ballots(const Communicator& ranks);

}  // namespace dtfft::detail
