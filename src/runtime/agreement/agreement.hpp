#pragma once

#include <array>
#include <dtfft/error.hpp>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>

#include "runtime/agreement/ballots.hpp"

namespace dtfft::detail {

/// The Error that all ranks throw for what one has refused.
Error refusal_of(int rank, ErrorCode code, std::string_view cause);

/// As Communicator::together(), but names the rank unless all have failed.
void check_on_each_rank(const Communicator& comm, const std::function<void()>& check);

/// Finds out whether all ranks of a plan or a file make the same call. Each rank votes once for each call, and so they
/// pair up by their number. After the constructor nothing waits, and nothing allocates unless a call fails.
class Agreement {
 public:
  using Round = Index;

  /// `owner` is what messages say that a rank has destroyed. Collective.
  explicit Agreement(const Communicators& ranks, const char* owner = "plan");
  Agreement(const Agreement&) = delete;
  Agreement& operator=(const Agreement&) = delete;

  /// All further calls of the other ranks fail.
  ~Agreement();

  /// False while the other ranks are many calls behind this one. Only calls that it refused can take it that far ahead.
  [[nodiscard]] bool can_vote() { return is_counted(cast_ - Ballots::most_uncounted); }

  /// Votes for the call whose name `check` returns, or against it if that throws.
  Round vote(const std::function<std::string_view()>& check);

  Round vote_for(std::string_view call);
  Round vote_against(const Error& cause);

  /// Whether all Votes of the round are in.
  [[nodiscard]] bool is_counted(Round round);

  /// Why a counted round has failed, alike on all ranks. It is forgotten after a few more rounds.
  [[nodiscard]] const std::optional<Error>& failure_of(Round round) const;

 private:
  Round cast(const Vote& vote);

  const char* owner_;
  int rank_;
  std::shared_ptr<Ballots> ballots_;
  Round cast_ = 0;
  Round counted_ = 0;
  std::array<std::optional<Error>, std::size_t{2} * Ballots::most_uncounted> failures_;
  std::optional<Error> departure_;  ///< Once a rank has left, no round is held any more.
};

}  // namespace dtfft::detail
