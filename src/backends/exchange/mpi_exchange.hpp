#pragma once

#include <span>
#include <vector>

#include "backends/exchange/transport.hpp"

// What the back ends that go through MPI have in common.
namespace dtfft::detail {

/// Whether MPI sees host copies of the blocks, because they are on a GPU and it is not CUDA-aware.
inline bool is_staged(const RankMap& map) { return map.device == Device::cuda && !map.gpu_aware_mpi; }
inline bool takes_device_pointers(const RankMap& map) { return map.device == Device::cuda && map.gpu_aware_mpi; }

/// `p2p` for GPU memory that MPI must not see, whatever it says of itself. Collective.
std::unique_ptr<BoundTransport> bind_p2p_through_host(const Communicators& ranks);

/// Takes a message that nobody wants, or gives zeros. Its pages cost nothing until they are written.
Memory make_sink(Index bytes);

/// The requests that stand in for an Exchange that a rank forgoes, and what they need.
struct StandInRequests {
  std::vector<MPI_Request> requests;
  std::vector<Memory> sinks;
  std::shared_ptr<void> arguments;
};

class MpiExchange;

/// Hands MPI the Exchanges that were started, in their order, each once the GPU has written its blocks.
class MpiTransport : public BoundTransport {
 public:
  MpiTransport(const Communicators& ranks, bool is_staged) : BoundTransport(ranks), staged_(is_staged) {}

  std::vector<std::unique_ptr<BoundExchange>> bind(std::span<const Exchange> exchanges) final;
  void poll() final;
  void flush() final;
  [[nodiscard]] bool exchanges_need_host() const final { return true; }
  void abandon() noexcept final;
  [[nodiscard]] bool try_drain() override;
  [[nodiscard]] bool has_settled() noexcept final;

  /// Keeps them until they have ended, which may be after the plan has.
  void keep(const std::shared_ptr<StandInRequests>& stand_ins);

  /// Whether MPI is handed device pointers.
  [[nodiscard]] bool on_device() const { return ranks_.map.device == Device::cuda && !staged_; }

 protected:
  /// Collective.
  virtual std::unique_ptr<MpiExchange> make_exchange(const Exchange& exchange) = 0;

 private:
  friend class MpiExchange;

  /// Pinned host memory for one direction, which all Exchanges of a plan share, and the stream that copies.
  struct Mirror {
    void reserve(std::span<const Exchange> exchanges, Index Exchange::*position,
                 std::vector<Message> Exchange::*messages);

    Memory memory;
    Index bytes = 0;
    GpuObject stream;
  };

  /// With every chunk in flight, connections that share a link drift apart, and it idles while the last catches up.
  static constexpr std::size_t chunks_in_flight = 4;

  /// Hands MPI the Exchanges that are ready, as long as no more than `window` are incomplete.
  void post_ready(std::size_t window = chunks_in_flight);

  bool staged_;
  Mirror sent_;
  Mirror received_;
  std::vector<MpiExchange*> started_;  ///< Those that are not finished.
  std::size_t posted_ = 0;             ///< How many of them MPI has.

  // What is left of an operation that was given up.
  std::vector<MPI_Request> abandoned_;
  std::vector<std::shared_ptr<void>> held_for_abandoned_;
  std::vector<std::weak_ptr<StandInRequests>> stand_ins_;
  bool lost_requests_ = false;
};

/// An Exchange as MPI requests.
class MpiExchange : public BoundExchange {
 public:
  void start(Addresses areas, Stream stream) final;
  bool try_finish(Addresses areas, Stream stream, const Arrived& arrived) final;

 protected:
  MpiExchange(Exchange exchange, MpiTransport& transport);

  /// Begins the requests. The offsets of the Messages count from `from_` and `to_`. If it throws, divert() follows.
  virtual void post() = 0;

  /// Called with the number of each request that is complete.
  virtual void completed(int /*request*/, const MPI_Status& /*status*/) {}

  /// Delivers the blocks that are whole by now, and tells `arrived` of each.
  virtual void hand_on(Addresses /*areas*/, Stream /*stream*/, const Arrived& /*arrived*/) {}

  /// Does what cannot be done without waiting.
  virtual void conclude() {}

  // An operation that is given up must keep away from the caller's memory, as far as MPI allows. cancel() withdraws the
  // receives that have not begun. divert() gives their messages another place, and returns what the requests now need.
  virtual void cancel() {}
  virtual std::shared_ptr<void> divert() { return nullptr; }

  void set_request_count(std::size_t count);

  /// Brings messages that have arrived to their Area.
  void deliver(std::span<const Message> messages, Addresses areas, Stream stream) const;

  Exchange exchange_;
  MpiTransport& transport_;
  const std::byte* from_ = nullptr;
  std::byte* to_ = nullptr;
  std::vector<MPI_Request> requests_;

 private:
  friend class MpiTransport;

  /// Lets MPI move data until it has none to move, and returns whether all requests are complete.
  bool test();

  GpuObject ready_;      ///< The blocks are where MPI reads them, and the GPU is done with the receive Area.
  GpuObject delivered_;  ///< The latest blocks have been copied to the GPU.
  std::vector<int> indices_;
  std::vector<MPI_Status> statuses_;
};

}  // namespace dtfft::detail
