// One MPI send and receive per message. Blocks are handed on as they arrive.
#include "backends/exchange/mpi_exchange.hpp"
#include "runtime/mpi/underlay.hpp"
#include "support/fail.hpp"

namespace dtfft::detail {
namespace {

/// MPI over TCP sends up to 64 KiB at once. A longer message waits for an answer, which queues behind all that the
/// peer is sending. So chunks, many of which are in flight both ways, travel there in pieces. Other networks gain
/// nothing by that, and Slingshot ends a job that posts more receives than its hardware can match.
constexpr Index eager_bytes = Index{60} << 10;

/// Messages between two ranks match in the order of posting, so one tag serves a whole plan. Each of its trials takes
/// another, so that no later one meets a message that a failed one has left.
int next_message_tag(const Communicators& ranks) {
  constexpr int tags_of_any_mpi = 32767;
  return 1 + static_cast<int>(ranks.message_tags_taken++ % tags_of_any_mpi);
}

class P2pExchange final : public MpiExchange {
 public:
  P2pExchange(const Exchange& exchange, MpiTransport& transport, const Communicators& ranks, int tag, bool is_over_tcp)
      : MpiExchange(exchange, transport), comm_(ranks.all.get()), tag_(tag) {
    if (exchange.is_chunk && is_over_tcp && !transport.on_device()) {
      exchange_.sends = in_pieces(exchange.sends, ranks.map);
      exchange_.receives = in_pieces(exchange.receives, ranks.map);
    }
    // Each rank begins with its next neighbour, so that they do not all send to rank 0 first.
    std::stable_partition(exchange_.sends.begin(), exchange_.sends.end(),
                          [&](const Message& m) { return m.peer > ranks.all.rank(); });
    set_request_count(exchange_.receives.size() + exchange_.sends.size());
    for (const Message& message : exchange_.receives) {
      if (senders_.empty() || senders_.back().messages[0].peer != message.peer) {
        senders_.push_back({{&message, 0}});
      }
      senders_.back().messages = {senders_.back().messages.data(), senders_.back().messages.size() + 1};
      sender_of_.push_back(static_cast<int>(senders_.size()) - 1);
    }
    whole_.reserve(senders_.size());
  }

  void forgo() noexcept override { stand_in_from(0, 0); }

 private:
  struct Sender {
    std::span<const Message> messages;
    std::size_t missing = 0;
  };

  /// An empty message stands in for each block. It is synchronous, so that MPI keeps the communicator until it is
  /// taken.
  void stand_in_from(std::size_t first_send, std::size_t first_receive) noexcept try {
    if (!mpi_is_active()) {
      return;
    }
    const auto stand_ins = std::make_shared<StandInRequests>();
    stand_ins->requests.assign(requests_.size(), MPI_REQUEST_NULL);
    for (const Message& m : std::span(exchange_.receives).subspan(first_receive)) {
      stand_ins->sinks.push_back(make_sink(m.bytes));
    }
    MPI_Request* request = stand_ins->requests.data();
    for (const Message& m : std::span(exchange_.sends).subspan(first_send)) {
      MPI_Issend(nullptr, 0, MPI_BYTE, m.peer, tag_, comm_, request++);
    }
    for (std::size_t i = 0; i < stand_ins->sinks.size() && stand_ins->sinks[i].get() != nullptr; ++i) {
      receive(first_receive + i, stand_ins->sinks[i].get(), request++);
    }
    transport_.keep(stand_ins);
  } catch (const std::bad_alloc&) {  // The peers' messages stay untaken then.
  }

  static std::vector<Message> in_pieces(const std::vector<Message>& messages, const RankMap& map) {
    std::vector<Message> pieces;
    for (const Message& message : messages) {
      const Index longest = map.is_near(message.peer) ? message.bytes : eager_bytes;
      for (Index done = 0; done < message.bytes; done += longest) {
        pieces.push_back({message.peer, message.offset + done, std::min(longest, message.bytes - done)});
      }
    }
    return pieces;
  }

  int receive(std::size_t index, std::byte* into, MPI_Request* request) const {
    const Message& m = exchange_.receives[index];
    return MPI_Irecv(into, static_cast<int>(m.bytes), MPI_BYTE, m.peer, tag_, comm_, request);
  }

  void post() override {
    whole_.clear();
    for (Sender& sender : senders_) {
      sender.missing = sender.messages.size();
    }
    // Sends go first. Else a peer that is ahead gets leave to send before it hears of our long message, and its answer
    // to that queues behind all of its data: the two directions would take turns.
    posted_receives_ = 0;
    for (posted_sends_ = 0; posted_sends_ < exchange_.sends.size(); ++posted_sends_) {
      const Message& m = exchange_.sends[posted_sends_];
      MPI_Request request = MPI_REQUEST_NULL;  // A call that fails may leave anything in it.
      check_mpi(MPI_Isend(from_ + m.offset, static_cast<int>(m.bytes), MPI_BYTE, m.peer, tag_, comm_, &request),
                "MPI_Isend");
      requests_[exchange_.receives.size() + posted_sends_] = request;
    }
    for (; posted_receives_ < exchange_.receives.size(); ++posted_receives_) {
      MPI_Request request = MPI_REQUEST_NULL;
      check_mpi(receive(posted_receives_, to_ + exchange_.receives[posted_receives_].offset, &request), "MPI_Irecv");
      requests_[posted_receives_] = request;
    }
  }

  void completed(int request, const MPI_Status& status) override {
    if (request >= std::ssize(sender_of_)) {
      return;
    }
    int bytes = 0;
    MPI_Get_count(&status, MPI_BYTE, &bytes);
    if (bytes < exchange_.receives[request].bytes) {
      fail(ErrorCode::invalid_state, "rank {} has destroyed its plan, or failed, without finishing this operation.",
           exchange_.receives[request].peer);
    }
    if (--senders_[sender_of_[request]].missing == 0) {
      whole_.push_back(sender_of_[request]);
    }
  }

  void hand_on(Addresses areas, Stream stream, const Arrived& arrived) override {
    while (!whole_.empty()) {
      const std::span<const Message> messages = senders_[whole_.back()].messages;
      whole_.pop_back();
      deliver(messages, areas, stream);
      arrived(messages.front().peer);
    }
  }

  void cancel() override {
    for (std::size_t i = exchange_.receives.size(); i-- > 0;) {
      int done = 0;
      int cancelled = 0;
      MPI_Status status;
      if (requests_[i] != MPI_REQUEST_NULL && MPI_Cancel(&requests_[i]) == MPI_SUCCESS &&
          MPI_Test(&requests_[i], &done, &status) == MPI_SUCCESS && done != 0 &&
          MPI_Test_cancelled(&status, &cancelled) == MPI_SUCCESS && cancelled != 0) {
        cancelled_.push_back(i);
      }
    }
  }

  /// The senders cannot withdraw their messages. Left unreceived, one could turn up in a later communicator.
  std::shared_ptr<void> divert() override {
    const auto sinks = std::make_shared<std::vector<Memory>>();
    for (; !cancelled_.empty(); cancelled_.pop_back()) {
      const std::size_t index = cancelled_.back();
      const Memory& sink = sinks->emplace_back(make_sink(exchange_.receives[index].bytes));
      if (sink.get() != nullptr) {
        receive(index, sink.get(), &requests_[index]);
      }
    }
    stand_in_from(posted_sends_, posted_receives_);
    return sinks;
  }

  MPI_Comm comm_;
  int tag_;
  std::size_t posted_sends_ = 0;  ///< Fewer than all only if MPI has refused one.
  std::size_t posted_receives_ = 0;
  std::vector<Sender> senders_;
  std::vector<int> sender_of_;  ///< Per receive, its place in `senders_`.
  std::vector<int> whole_;      ///< The senders whose blocks have arrived, and are yet to be handed on.
  std::vector<std::size_t> cancelled_;
};

class BoundP2p final : public MpiTransport {
 public:
  BoundP2p(const Communicators& ranks, bool is_staged)
      : MpiTransport(ranks, is_staged),
        tag_(next_message_tag(ranks)),
        is_over_tcp_(ranks.map.nodes > 1 && !ranks.all.any(has_rdma_network())) {}

 private:
  std::unique_ptr<MpiExchange> make_exchange(const Exchange& exchange) override {
    return std::make_unique<P2pExchange>(exchange, *this, ranks_, tag_, is_over_tcp_);
  }

  int tag_;
  bool is_over_tcp_;
};

class P2pTransport final : public Transport {
 public:
  [[nodiscard]] Backend name() const override { return Backend::p2p; }

  [[nodiscard]] TransportTraits traits(const RankMap& map) const override {
    return {.preference = Preference::third,
            .unpacks_on_arrival = true,
            .stages_through_host = is_staged(map),
            .registers_buffers = takes_device_pointers(map)};
  }

  [[nodiscard]] std::unique_ptr<BoundTransport> bind(const Communicators& ranks) const override {
    return std::make_unique<BoundP2p>(ranks, is_staged(ranks.map));
  }
};

}  // namespace

std::unique_ptr<BoundTransport> bind_p2p_through_host(const Communicators& ranks) {
  return std::make_unique<BoundP2p>(ranks, ranks.map.device == Device::cuda);
}

const Transport& p2p_transport() {
  static const P2pTransport transport;
  return transport;
}

}  // namespace dtfft::detail
