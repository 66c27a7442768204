// MPI's all-to-all, within the row or column of the grid that an Exchange stays in.
#include <map>

#include "backends/exchange/mpi_exchange.hpp"
#include "runtime/hooks.hpp"

namespace dtfft::detail {
namespace {

/// A group's communicator, and its members' ranks in the plan, ascending.
struct Members {
  Communicator ranks;
  std::vector<int> in_plan;
};

/// One side of one call. Every member has an entry.
struct Side {
  explicit Side(int members) : counts(members), displacements(members), types(members, MPI_BYTE) {}

  std::vector<int> counts;
  std::vector<int> displacements;
  std::vector<MPI_Datatype> types;
};

/// A block that is several Messages takes as many calls.
struct Round {
  Side sent;
  Side received;
};

/// The arguments of an Exchange's calls, which MPI may read until they are complete.
struct Calls {
  Calls() = default;
  Calls(const Calls&) = delete;
  Calls& operator=(const Calls&) = delete;

  ~Calls() {
    for (std::size_t i = 0; i < own_types.size() && mpi_is_active(); ++i) {
      MPI_Type_free(&own_types[i]);
    }
  }

  std::vector<Round> rounds;
  std::vector<MPI_Datatype> own_types;
};

class AlltoallExchange final : public MpiExchange {
 public:
  AlltoallExchange(const Exchange& exchange, MpiTransport& transport, const Members& members)
      : MpiExchange(exchange, transport), members_(members) {
    // 2^31, unless a test lowers the limit.
    const auto beyond_int = [](const Message& message) { return message.offset >= 2 * test_hooks().message_limit; };
    typed_ = members.ranks.any(std::any_of(exchange_.sends.begin(), exchange_.sends.end(), beyond_int) ||
                               std::any_of(exchange_.receives.begin(), exchange_.receives.end(), beyond_int));
    enter(exchange_.sends, &Round::sent);
    enter(exchange_.receives, &Round::received);
    calls_->rounds.resize(members.ranks.max(static_cast<Index>(calls_->rounds.size())), empty_round());
    set_request_count(calls_->rounds.size());
  }

 private:
  void post() override {
    // MPI refuses a send buffer that equals the receive buffer, even if one is not used.
    from_ = exchange_.sends.empty() ? &unused_.front() : from_;
    to_ = exchange_.receives.empty() ? &unused_.back() : to_;
    for (std::size_t round = 0; round < calls_->rounds.size() && !transport_.on_device(); ++round) {
      call(calls_->rounds[round], MPI_Ialltoallv, MPI_Ialltoallw, &requests_[round]);
    }
  }

  /// Open MPI's non-blocking collectives do not take device pointers.
  void conclude() override {
    for (std::size_t round = 0; round < calls_->rounds.size() && transport_.on_device(); ++round) {
      call(calls_->rounds[round], MPI_Alltoallv, MPI_Alltoallw);
    }
  }

  /// A collective call cannot be cancelled.
  std::shared_ptr<void> divert() override { return calls_; }

  [[nodiscard]] Round empty_round() const { return {Side(members_.ranks.size()), Side(members_.ranks.size())}; }

  void enter(const std::vector<Message>& messages, Side Round::*which) {
    std::size_t round = 0;
    for (std::size_t i = 0; i < messages.size(); ++i) {
      const Message& message = messages[i];
      round = i > 0 && messages[i - 1].peer == message.peer ? round + 1 : 0;
      if (round == calls_->rounds.size()) {
        calls_->rounds.push_back(empty_round());
      }
      Side& side = calls_->rounds[round].*which;
      const auto member =
          std::lower_bound(members_.in_plan.begin(), members_.in_plan.end(), message.peer) - members_.in_plan.begin();
      const auto bytes = static_cast<int>(message.bytes);
      side.counts[member] = typed_ ? 1 : bytes;
      side.displacements[member] = typed_ ? 0 : static_cast<int>(message.offset);
      if (typed_) {
        const MPI_Aint offset = message.offset;
        check_mpi(MPI_Type_create_hindexed(1, &bytes, &offset, MPI_BYTE, &side.types[member]),
                  "MPI_Type_create_hindexed");
        check_mpi(MPI_Type_commit(&side.types[member]), "MPI_Type_commit");
        calls_->own_types.push_back(side.types[member]);
      }
    }
  }

  template <class Plain, class Typed, class... Request>
  void call(const Round& round, Plain plain, Typed typed, Request... request) const {
    const Side& s = round.sent;
    const Side& r = round.received;
    const int status = typed_
                           ? typed(from_, s.counts.data(), s.displacements.data(), s.types.data(), to_, r.counts.data(),
                                   r.displacements.data(), r.types.data(), members_.ranks.get(), request...)
                           : plain(from_, s.counts.data(), s.displacements.data(), MPI_BYTE, to_, r.counts.data(),
                                   r.displacements.data(), MPI_BYTE, members_.ranks.get(), request...);
    check_mpi(status, "MPI's all-to-all");
  }

  const Members& members_;
  bool typed_ = false;  ///< Displacements are ints; an offset beyond them goes into a datatype.
  std::shared_ptr<Calls> calls_ = std::make_shared<Calls>();
  std::array<std::byte, 2> unused_{};
};

class BoundAlltoall final : public MpiTransport {
 public:
  using MpiTransport::MpiTransport;

  [[nodiscard]] bool blocks() const override { return on_device(); }

 private:
  std::unique_ptr<MpiExchange> make_exchange(const Exchange& exchange) override {
    if (!groups_.contains(exchange.group)) {
      Communicator group = ranks_.all.split(exchange.colour);
      std::vector<int> in_plan = group.all_gather_one(ranks_.all.rank());
      groups_.emplace(exchange.group, Members{std::move(group), std::move(in_plan)});
    }
    return std::make_unique<AlltoallExchange>(exchange, *this, groups_.at(exchange.group));
  }

  std::map<Group, Members> groups_;
};

class AlltoallTransport final : public Transport {
 public:
  [[nodiscard]] Backend name() const override { return Backend::alltoall; }

  /// It sends what p2p does, and cannot unpack on arrival.
  [[nodiscard]] TransportTraits traits(const RankMap& map) const override {
    return {.must_win_measurement = true,
            .stages_through_host = is_staged(map),
            .registers_buffers = takes_device_pointers(map)};
  }

  [[nodiscard]] std::unique_ptr<BoundTransport> bind(const Communicators& ranks) const override {
    return std::make_unique<BoundAlltoall>(ranks);
  }
};

}  // namespace

const Transport& alltoall_transport() {
  static const AlltoallTransport transport;
  return transport;
}

}  // namespace dtfft::detail
