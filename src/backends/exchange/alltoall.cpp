// MPI's all-to-all, within the row or column of the grid that an Exchange stays in.
#include <map>
#include <utility>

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

Index end_of(const std::vector<Message>& messages) {
  Index end = 1;
  for (const Message& message : messages) {
    end = std::max(end, message.offset + message.bytes);
  }
  return end;
}

class AlltoallExchange;

/// The calls of an Exchange that this rank has not made, though others may have.
struct MissedCalls {
  AlltoallExchange* exchange;
  std::size_t first_round;
};

class AlltoallExchange final : public MpiExchange {
 public:
  AlltoallExchange(const Exchange& exchange, MpiTransport& transport, const Members& members,
                   std::vector<MissedCalls>& missed)
      : MpiExchange(exchange, transport), members_(members), missed_(missed) {
    // 2^31, unless a test lowers the limit.
    const auto beyond_int = [](const Message& message) { return message.offset >= 2 * test_hooks().message_limit; };
    typed_ = members.ranks.any(std::any_of(exchange_.sends.begin(), exchange_.sends.end(), beyond_int) ||
                               std::any_of(exchange_.receives.begin(), exchange_.receives.end(), beyond_int));
    enter(exchange_.sends, &Round::sent);
    enter(exchange_.receives, &Round::received);
    calls_->rounds.resize(members.ranks.max(static_cast<Index>(calls_->rounds.size())), empty_round());
    set_request_count(calls_->rounds.size());
  }

  void forgo() noexcept override { miss_from(0); }

  /// The peers cannot tell these zeros from data, so it is only for an operation that all have given up.
  void make_up_from(std::size_t first_round) {
    const auto stand_ins = std::make_shared<StandInRequests>();
    stand_ins->requests.assign(calls_->rounds.size(), MPI_REQUEST_NULL);
    stand_ins->arguments = calls_;
    from_ = stand_ins->sinks.emplace_back(make_sink(end_of(exchange_.sends))).get();
    to_ = stand_ins->sinks.emplace_back(make_sink(end_of(exchange_.receives))).get();
    if (from_ == nullptr || to_ == nullptr) {
      throw std::bad_alloc();
    }
    for (std::size_t round = first_round; round < calls_->rounds.size(); ++round) {
      if (begin(round, stand_ins->requests[round]) != MPI_SUCCESS) {
        break;  // The peers then keep what their calls need.
      }
    }
    transport_.keep(stand_ins);
  }

 private:
  void miss_from(std::size_t first_round) noexcept try {
    if (!transport_.on_device() && first_round < calls_->rounds.size()) {
      missed_.push_back({this, first_round});
    }
  } catch (const std::bad_alloc&) {  // The peers keep what their calls need.
  }

  int begin(std::size_t round, MPI_Request& request) const {
    MPI_Request begun = MPI_REQUEST_NULL;
    const int status = call(calls_->rounds[round], MPI_Ialltoallv, MPI_Ialltoallw, &begun);
    request = status == MPI_SUCCESS ? begun : MPI_REQUEST_NULL;
    return status;
  }

  void post() override {
    // MPI refuses a send buffer that equals the receive buffer, even if one is not used.
    from_ = exchange_.sends.empty() ? &unused_.front() : from_;
    to_ = exchange_.receives.empty() ? &unused_.back() : to_;
    for (begun_rounds_ = 0; begun_rounds_ < calls_->rounds.size() && !transport_.on_device(); ++begun_rounds_) {
      check_mpi(begin(begun_rounds_, requests_[begun_rounds_]), "MPI's all-to-all");
    }
  }

  /// Open MPI's non-blocking collectives do not take device pointers.
  void conclude() override {
    for (std::size_t round = 0; round < calls_->rounds.size() && transport_.on_device(); ++round) {
      check_mpi(call(calls_->rounds[round], MPI_Alltoallv, MPI_Alltoallw), "MPI's all-to-all");
    }
  }

  /// A collective call cannot be cancelled.
  std::shared_ptr<void> divert() override {
    miss_from(begun_rounds_);
    return calls_;
  }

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
  int call(const Round& round, Plain plain, Typed typed, Request... request) const {
    const Side& s = round.sent;
    const Side& r = round.received;
    return typed_ ? typed(from_, s.counts.data(), s.displacements.data(), s.types.data(), to_, r.counts.data(),
                          r.displacements.data(), r.types.data(), members_.ranks.get(), request...)
                  : plain(from_, s.counts.data(), s.displacements.data(), MPI_BYTE, to_, r.counts.data(),
                          r.displacements.data(), MPI_BYTE, members_.ranks.get(), request...);
  }

  const Members& members_;
  std::vector<MissedCalls>& missed_;
  std::size_t begun_rounds_ = 0;
  bool typed_ = false;  ///< Displacements are ints; an offset beyond them goes into a datatype.
  std::shared_ptr<Calls> calls_ = std::make_shared<Calls>();
  std::array<std::byte, 2> unused_{};
};

class BoundAlltoall final : public MpiTransport {
 public:
  using MpiTransport::MpiTransport;

  [[nodiscard]] bool blocks() const override { return on_device(); }

  [[nodiscard]] bool try_drain() override {
    for (const MissedCalls& missed : std::exchange(missed_, {})) {
      missed.exchange->make_up_from(missed.first_round);
    }
    return MpiTransport::try_drain();
  }

 private:
  std::unique_ptr<MpiExchange> make_exchange(const Exchange& exchange) override {
    if (!groups_.contains(exchange.group)) {
      Communicator group = ranks_.all.split(exchange.colour);
      std::vector<int> in_plan = group.all_gather_one(ranks_.all.rank());
      groups_.emplace(exchange.group, Members{std::move(group), std::move(in_plan)});
    }
    return std::make_unique<AlltoallExchange>(exchange, *this, groups_.at(exchange.group), missed_);
  }

  std::map<Group, Members> groups_;
  std::vector<MissedCalls> missed_;  ///< In the order in which the other ranks make them.
};

class AlltoallTransport final : public Transport {
 public:
  [[nodiscard]] Backend name() const override { return Backend::alltoall; }

  /// It sends what p2p does, and cannot unpack on arrival. With device pointers it blocks, so no trial could be given
  /// up.
  [[nodiscard]] TransportTraits traits(const RankMap& map) const override {
    return {.trust = takes_device_pointers(map) ? Trust::never : Trust::after_measuring,
            .stages_through_host = is_staged(map),
            .registers_buffers = takes_device_pointers(map)};
  }

  [[nodiscard]] std::unique_ptr<BoundTransport> bind(const Communicators& ranks) const override {
    return std::make_unique<BoundAlltoall>(ranks, is_staged(ranks.map));
  }
};

}  // namespace

const Transport& alltoall_transport() {
  static const AlltoallTransport transport;
  return transport;
}

}  // namespace dtfft::detail
