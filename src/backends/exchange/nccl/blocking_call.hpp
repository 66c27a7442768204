#pragma once

#include <nccl.h>

#include <atomic>
#include <exception>
#include <functional>
#include <memory>

namespace dtfft::detail {

/// A call of NCCL's that blocks, on a thread of its own, so that the caller can keep a deadline.
class BlockingNcclCall {
 public:
  /// `call` may make the communicator, and must own all else that it uses.
  static std::shared_ptr<BlockingNcclCall> start(ncclComm_t comm, int gpu, std::function<void(ncclComm_t&)> call);

  BlockingNcclCall(ncclComm_t comm, int gpu) : comm_(comm), gpu_(gpu) {}

  /// If the call has returned, hands the communicator back, and throws what the call threw.
  bool try_finish(ncclComm_t& comm);

  /// Aborts the communicator once the call has returned. NCCL has no safe way to interrupt it before.
  void give_up() noexcept;

 private:
  enum class State { running, returned, given_up };

  void run(const std::function<void(ncclComm_t&)>& call) noexcept;
  void abort() noexcept;

  ncclComm_t comm_;
  int gpu_;
  std::exception_ptr failure_;
  std::atomic<State> state_ = State::running;
};

}  // namespace dtfft::detail
