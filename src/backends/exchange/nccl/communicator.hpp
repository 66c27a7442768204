#pragma once

#include <nccl.h>

#include <functional>
#include <memory>
#include <set>
#include <span>
#include <string>

#include "backends/exchange/transport.hpp"

namespace dtfft::detail {

/// The blocks of one direction of a transfer.
struct NcclBlocks {
  std::byte* base;
  std::span<const Message> messages;
};

class BlockingNcclCall;

/// An NCCL communicator that never blocks its caller, so that it can be given up at any time.
///
/// It takes seconds to start and up to gigabytes to connect, so plans share it. NCCL matches messages by their order
/// alone. Whole operations keep one order on all ranks, but the steps of started ones interleave as each rank tests
/// them. So a plan that starts an operation needs a communicator to itself.
class NcclCommunicator {
 public:
  /// That of an earlier plan on the caller's communicator or of this plan's trials, or else a new one. A trial never
  /// gets a plan's, since it may abort it. Collective.
  static std::shared_ptr<NcclCommunicator> shared(const Communicators& ranks);

  /// A new one that no other plan will get. Collective.
  static std::shared_ptr<NcclCommunicator> unshared(const Communicators& ranks);

  explicit NcclCommunicator(int gpu) : gpu_(gpu) {}
  NcclCommunicator(const NcclCommunicator&) = delete;
  NcclCommunicator& operator=(const NcclCommunicator&) = delete;
  ~NcclCommunicator();

  /// Keeps later plans from getting it, unless a second one has had it already. All ranks get the same answer.
  bool try_to_claim();

  /// Peers connect at their first message, which waits for them and allocates. One byte each does it now. Collective.
  void connect(const Communicator& ranks, const std::set<int>& receivers, const std::set<int>& senders,
               const GpuObject& stream);

  /// Puts a transfer between connected ranks on the stream.
  void transfer(NcclBlocks sends, NcclBlocks receives, Stream stream) const;

  void check_health() const;

  /// Ends its transfers, for all plans that share it. It does not wait for that.
  void abort() noexcept;

 private:
  enum class Users { trials, one_plan, several_plans, one_plan_for_good };

  void start(const Communicator& ranks);

  /// Begins a call that needs the other ranks. It must own all that it uses.
  void begin(std::function<void(ncclComm_t& comm)> call);
  [[nodiscard]] bool has_ended(const char* what);

  /// Whether NCCL is through with the last call. Throws if that or an earlier one has failed.
  [[nodiscard]] bool has_returned(const char* what) const;

  /// Calls `first`, and then `is_over` until it holds on all ranks. If either throws on any rank, or time runs out, all
  /// give the communicator up and throw TransportUnavailable.
  void in_time(const Communicator& ranks, const char* what, const std::function<void()>& first,
               const std::function<bool()>& is_over);

  int gpu_;
  ncclComm_t comm_ = nullptr;
  std::shared_ptr<BlockingNcclCall> blocking_call_;  ///< While there is one, it has the communicator.
  Users users_ = Users::one_plan;
  std::string failure_;  ///< Why it could not start or connect, alike on all ranks.
};

}  // namespace dtfft::detail
