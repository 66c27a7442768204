#pragma once

#include <nccl.h>

#include <memory>
#include <span>
#include <string>

#include "backends/exchange/transport.hpp"

namespace dtfft::detail {

/// The blocks of one direction of a transfer.
struct NcclBlocks {
  std::byte* base;
  std::span<const Message> messages;
};

/// An NCCL communicator that never blocks, so that it can be given up at any time.
///
/// It takes seconds to start and up to gigabytes to connect, so plans share it. NCCL matches messages by their order
/// alone. Whole operations keep one order on all ranks, but the steps of started ones interleave as each rank tests
/// them. So a plan that starts an operation needs a communicator to itself.
class NcclCommunicator {
 public:
  /// That of this plan's trials or of an earlier plan on the caller's communicator, or else a new one. Collective.
  static std::shared_ptr<NcclCommunicator> shared(const Communicators& ranks);

  /// A new one that no other plan will get. Collective.
  static std::shared_ptr<NcclCommunicator> unshared(const Communicators& ranks);

  explicit NcclCommunicator(int gpu) : gpu_(gpu) {}
  NcclCommunicator(const NcclCommunicator&) = delete;
  NcclCommunicator& operator=(const NcclCommunicator&) = delete;
  ~NcclCommunicator();

  /// Keeps later plans from getting it, unless a second one has had it already. All ranks get the same answer.
  bool try_to_claim();

  /// A transfer that may be the first between its ranks, which connects them. Collective, and waits for the stream.
  void connect(const Communicator& ranks, NcclBlocks sends, NcclBlocks receives, Stream stream);

  /// Puts a transfer between connected ranks on the stream.
  void transfer(NcclBlocks sends, NcclBlocks receives, Stream stream) const;

  void check_health() const;

  /// Ends its transfers at once, for all plans that share it.
  void abort() noexcept;

 private:
  enum class Users { one_plan, several_plans, one_plan_for_good };

  void start(const Communicator& ranks);
  void post(NcclBlocks sends, NcclBlocks receives, Stream stream) const;

  /// Whether NCCL is through with the last call. Throws if that or an earlier one has failed.
  [[nodiscard]] bool has_returned(const char* what) const;

  /// Calls `begin`, and then `is_over` until it holds on all ranks. If either throws on any rank, or time runs out, all
  /// give the communicator up and throw TransportUnavailable.
  void in_time(const Communicator& ranks, const char* what, const std::function<void()>& begin,
               const std::function<bool()>& is_over);

  int gpu_;
  ncclComm_t comm_ = nullptr;
  Users users_ = Users::one_plan;
  std::string failure_;  ///< Why it could not start or connect, alike on all ranks.
};

}  // namespace dtfft::detail
