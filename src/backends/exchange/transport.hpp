#pragma once

#include <dtfft/options.hpp>
#include <dtfft/system.hpp>
#include <functional>
#include <memory>
#include <set>
#include <span>
#include <string>

#include "geometry/schedule.hpp"
#include "runtime/mpi/communicators.hpp"

namespace dtfft::detail {

/// An Exchange bound to a back end. On a GPU, its work is ordered on the stream. No call waits for another rank.
class BoundExchange {
 public:
  using Arrived = std::function<void(int sender)>;

  virtual ~BoundExchange() = default;

  virtual void start(Addresses areas, Stream stream) = 0;

  /// Whether later steps may use its Areas. It is called until they may. A back end that `unpacks_on_arrival` may be
  /// given `arrived`, and tells it of each sender as soon as that sender's block can be read.
  virtual bool try_finish(Addresses areas, Stream stream, const Arrived& arrived) = 0;

  /// Stands in for start() in an operation that was given up. A back end that can tells the peers so, and takes their
  /// blocks off them. It touches no Area.
  virtual void forgo() noexcept {}
};

/// What the ranks of a node tell each other about an Inbox.
enum class Signal { free, filled };

/// Thrown on all ranks if a back end turns out not to work here. Unless it was pinned, the plan takes the next one.
class TransportUnavailable : public Error {
 public:
  explicit TransportUnavailable(const std::string& message) : Error(ErrorCode::unsupported, message) {}
};

/// A back end bound to the ranks of one plan. bind() is collective, and fails alike on all ranks. No other call but
/// synchronize() waits for another rank, and neither does the destructor.
class BoundTransport {
 public:
  explicit BoundTransport(const Communicators& ranks) : ranks_(ranks) {}
  virtual ~BoundTransport() = default;

  /// The Exchanges of one Schedule.
  virtual std::vector<std::unique_ptr<BoundExchange>> bind(std::span<const Exchange> exchanges) = 0;

  /// Signals to `ranks` that this one's earlier work is done. All ranks of a node send the same Signals in turn.
  virtual void send(Signal /*signal*/, std::span<const int> /*ranks*/, Stream /*stream*/) {}

  /// Whether `ranks` have sent the Signal that this one sent last. If a GPU's stream can wait, the answer is yes.
  virtual bool try_receive(Signal /*signal*/, std::span<const int> /*ranks*/, Stream /*stream*/) { return true; }

  /// Whether it makes a GPU's stream or the host wait for a peer without moving other plans. All ranks must then run
  /// its operations and those of other plans in one order.
  [[nodiscard]] virtual bool blocks() const { return false; }

  /// A started operation cannot share with other plans what whole operations can. This takes that for the plan alone,
  /// and returns false if it is shared already. The collective stop_sharing() must then give the plan its own.
  [[nodiscard]] virtual bool claim_for_start() { return true; }
  virtual void stop_sharing() {}

  /// Lets the Exchanges that were started move on.
  virtual void poll() {}

  /// Sets off the Exchanges that were started, before the caller goes away. It may wait for this rank's GPU.
  virtual void flush() {}

  /// Throws for an error that it met after its call had returned, such as a lost peer.
  virtual void check_health() const {}

  /// Waits for a GPU's stream, and throws rather than wait for an exchange that has failed.
  void synchronize(Stream stream) const;

  /// Whether the host has a part in its Exchanges, or in its Signals, so that a CUDA graph cannot hold them.
  [[nodiscard]] virtual bool exchanges_need_host() const { return false; }
  [[nodiscard]] virtual bool signals_need_host() const { return false; }

  /// Gives up an operation halfway.
  virtual void abandon() noexcept {}

  /// For a trial that all ranks have given up, and whose Exchanges they have forgone. It ends what they have left in
  /// flight, with any data, and is called until it returns true and the GPU's stream is idle.
  [[nodiscard]] virtual bool try_drain() { return true; }

  /// Whether nothing that was given up can still touch the workspace. The plan's ranks may be gone by then.
  [[nodiscard]] virtual bool has_settled() noexcept { return true; }

 protected:
  const Communicators& ranks_;
};

/// How `auto` ranks the back ends that can run.
enum class Preference { first, second, third, last };

/// When `auto` may take a back end that can run.
enum class Trust { always, after_measuring, never };

struct TransportTraits {
  Preference preference = Preference::last;
  Trust trust = Trust::always;
  bool maps_peers = false;  ///< A Stage writes straight into the workspace of the node's other ranks.
  bool unpacks_on_arrival = false;
  bool stages_through_host = false;    ///< It copies a GPU's messages to host memory and back.
  bool replays_in_graph = false;       ///< The host never waits for it, so a CUDA graph can hold it.
  bool graphs_are_collective = false;  ///< All ranks must replay graphs that they recorded in the same call.

  /// It keeps handles of the memory that it is given, and may refuse some kinds. So it gets none of the caller's
  /// arrays.
  bool registers_buffers = false;
};

/// An exchange back end: all that the planner may ask about it.
class Transport {
 public:
  virtual ~Transport() = default;

  [[nodiscard]] virtual Backend name() const = 0;
  [[nodiscard]] virtual TransportTraits traits(const RankMap& map) const = 0;

  /// The device memory that it is predicted to take for itself, to exchange with these ranks.
  [[nodiscard]] virtual Index own_bytes(const RankMap& /*map*/, const std::set<int>& /*peers*/) const { return 0; }

  /// Why it cannot serve such a plan on any machine, or an empty text.
  [[nodiscard]] virtual std::string why_not(const RankMap& /*map*/, Workspace /*workspace*/) const { return ""; }

  /// Why this build on this machine cannot run it with a workspace of `bytes`, or an empty text. Collective, and the
  /// same on all ranks.
  [[nodiscard]] virtual std::string why_not_here(const Communicators& /*ranks*/, Index /*bytes*/) const { return ""; }

  /// Collective.
  [[nodiscard]] virtual std::unique_ptr<BoundTransport> bind(const Communicators& ranks) const = 0;

  /// What it builds on, other than MPI.
  [[nodiscard]] virtual std::vector<Component> libraries() const { return {}; }
};

const Transport& alltoall_transport();
const Transport& direct_transport();
const Transport& nccl_transport();
const Transport& p2p_transport();

std::span<const Transport* const> all_transports();
const Transport& transport_named(Backend name);

/// The value for RankMap::gpus_reach_other_nodes. Collective.
bool gpus_reach_other_nodes(const Communicators& ranks);

/// Collective. One rank has no Exchanges, so all back ends are alike to it.
std::unique_ptr<BoundTransport> bind_transport(Backend name, const Communicators& ranks);

}  // namespace dtfft::detail
