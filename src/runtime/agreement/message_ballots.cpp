// Each round is one MPI_Iallreduce of a Tally, on a communicator that carries nothing else.
#include <cstring>

#include "runtime/agreement/ballots.hpp"

namespace dtfft::detail {
namespace {

/// MPI's buffers need not be aligned.
void add_tallies(void* from, void* to, int* count, MPI_Datatype* /*type*/) {  // NOLINT(readability-non-const-parameter)
  for (std::size_t offset = 0; offset < *count * sizeof(Tally); offset += sizeof(Tally)) {
    Tally part;
    Tally sum;
    std::memcpy(&part, static_cast<const std::byte*>(from) + offset, sizeof(Tally));
    std::memcpy(&sum, static_cast<const std::byte*>(to) + offset, sizeof(Tally));
    sum.add(part.first);
    sum.add(part.last);
    std::memcpy(static_cast<std::byte*>(to) + offset, &sum, sizeof(Tally));
  }
}

class MessageBallots final : public Ballots {
 public:
  explicit MessageBallots(const Communicator& ranks) : ranks_(ranks.get()) {
    check_mpi(MPI_Type_contiguous(sizeof(Tally), MPI_BYTE, &tally_type_), "MPI_Type_contiguous");
    check_mpi(MPI_Type_commit(&tally_type_), "MPI_Type_commit");
    check_mpi(MPI_Op_create(add_tallies, 1, &addition_), "MPI_Op_create");
  }
  MessageBallots(const MessageBallots&) = delete;
  MessageBallots& operator=(const MessageBallots&) = delete;

  ~MessageBallots() override {
    if (mpi_is_active()) {
      MPI_Op_free(&addition_);
      MPI_Type_free(&tally_type_);
    }
  }

  void cast(const Vote& vote) override {
    Reduction& round = at(cast_);
    round.tally = {vote, vote};
    check_mpi(MPI_Iallreduce(MPI_IN_PLACE, &round.tally, 1, tally_type_, addition_, ranks_.get(), &round.request),
              "MPI_Iallreduce");
    ++cast_;
  }

  const Tally* try_count() override {
    Reduction& round = at(counted_);
    int is_complete = 0;
    check_mpi(MPI_Test(&round.request, &is_complete, MPI_STATUS_IGNORE), "MPI_Test");
    if (is_complete == 0) {
      return nullptr;
    }
    ++counted_;
    return &round.tally;
  }

  void leave() noexcept override {
    try {
      if (!has_left_ && mpi_is_active()) {
        has_left_ = true;
        cast(Vote(Vote::Kind::leaving, ranks_.rank()));
      }
    } catch (const Error&) {  // Where MPI has failed, there is no telling the others.
    }
  }

  /// A reduction cannot be cancelled, so this rank answers each round until one finds that all have left.
  bool has_settled() noexcept override {
    try {
      while (counted_ < cast_ && mpi_is_active()) {
        const Tally* const tally = try_count();
        if (tally == nullptr) {
          return false;
        }
        if (counted_ == cast_ && tally->last.kind != Vote::Kind::leaving) {
          cast(Vote(Vote::Kind::leaving, ranks_.rank()));
        }
      }
    } catch (const Error&) {  // Nor is there anything to wait for then.
    }
    return true;
  }

 private:
  struct Reduction {
    Tally tally;
    MPI_Request request = MPI_REQUEST_NULL;
  };

  Reduction& at(Index round) { return ring_[round % std::ssize(ring_)]; }

  Communicator ranks_;
  MPI_Datatype tally_type_ = MPI_DATATYPE_NULL;
  MPI_Op addition_ = MPI_OP_NULL;
  std::array<Reduction, most_uncounted + 1> ring_;  ///< leave() always finds a place.
  Index cast_ = 0;
  Index counted_ = 0;
  bool has_left_ = false;
};

}  // namespace

std::shared_ptr<Ballots> make_message_ballots(const Communicator& ranks) {
  return std::make_shared<MessageBallots>(ranks);
}

}  // namespace dtfft::detail
