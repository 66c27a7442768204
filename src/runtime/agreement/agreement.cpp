#include "runtime/agreement/agreement.hpp"

#include <fmt/format.h>

#include "runtime/mpi/unsettled.hpp"

namespace dtfft::detail {
namespace {

std::optional<Error> failure_in(const Tally& tally, const char* owner) {
  const Vote& first = tally.first;
  if (first.kind == Vote::Kind::leaving) {
    return Error(ErrorCode::invalid_state,
                 fmt::format("rank {} has destroyed its {}, or has come to MPI_Finalize, without making this call. "
                             "All ranks must make it.",
                             first.rank, owner));
  }
  if (first.kind == Vote::Kind::refusal) {
    return refusal_of(first.rank, first.code, first.text());
  }
  if (first.text() == tally.last.text()) {
    return std::nullopt;
  }
  const bool first_is_lower = first.rank < tally.last.rank;
  const Vote& lower = first_is_lower ? first : tally.last;
  const Vote& higher = first_is_lower ? tally.last : first;
  return Error(ErrorCode::mismatch,
               fmt::format("the ranks disagree on the call: rank {} has '{}', but rank {} has '{}'. All must make the "
                           "same calls, in one order.",
                           lower.rank, lower.text(), higher.rank, higher.text()));
}

}  // namespace

Error refusal_of(int rank, ErrorCode code, std::string_view cause) {
  return {code, fmt::format("rank {}: {}", rank, cause)};
}

void check_on_each_rank(const Communicator& comm, const std::function<void()>& check) {
  std::optional<Error> refusal;
  try {
    check();
  } catch (...) {
    refusal = current_error();
  }
  const Index refusing = comm.sum(refusal ? 1 : 0);
  if (refusing == 0) {
    return;
  }
  comm.together([&] {
    if (refusal) {
      throw refusing == comm.size() ? *refusal : refusal_of(comm.rank(), refusal->code(), refusal->what());
    }
  });
}

Agreement::Agreement(const Communicators& ranks, const char* owner)
    : owner_(owner), rank_(ranks.all.rank()), ballots_(make_ballots(ranks)) {}

Agreement::~Agreement() {
  ballots_->leave();
  keep_until_settled([ballots = std::move(ballots_)] { return ballots->has_settled(); });
}

Agreement::Round Agreement::vote(const std::function<std::string_view()>& check) {
  std::string_view call;
  try {
    call = check();
  } catch (...) {
    return vote_against(current_error());
  }
  return vote_for(call);
}

Agreement::Round Agreement::vote_for(std::string_view call) { return cast({Vote::Kind::call, rank_, call}); }

Agreement::Round Agreement::vote_against(const Error& cause) {
  return cast({Vote::Kind::refusal, rank_, cause.what(), cause.code()});
}

Agreement::Round Agreement::cast(const Vote& vote) {
  if (!departure_) {
    ballots_->cast(vote);
  }
  return cast_++;
}

bool Agreement::is_counted(Round round) {
  for (; counted_ <= round; ++counted_) {
    std::optional<Error>& failure = failures_[counted_ % std::ssize(failures_)];
    if (departure_) {
      failure = departure_;
      continue;
    }
    const Tally* const tally = ballots_->try_count();
    if (tally == nullptr) {
      return false;
    }
    failure = failure_in(*tally, owner_);
    if (tally->first.kind == Vote::Kind::leaving) {
      departure_ = failure;
    }
  }
  return true;
}

const std::optional<Error>& Agreement::failure_of(Round round) const {
  return failures_[round % std::ssize(failures_)];
}

}  // namespace dtfft::detail
