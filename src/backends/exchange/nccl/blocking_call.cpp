#include "backends/exchange/nccl/blocking_call.hpp"

#include <thread>
#include <utility>

#include "backends/exchange/nccl/library_calls.hpp"
#include "backends/exchange/nccl/shutdown.hpp"
#include "runtime/gpu/gpu.hpp"

namespace dtfft::detail {

std::shared_ptr<BlockingNcclCall> BlockingNcclCall::start(ncclComm_t comm, int gpu,
                                                          std::function<void(ncclComm_t&)> call) {
  auto started = std::make_shared<BlockingNcclCall>(comm, gpu);
  std::thread([started, call = std::move(call)] { started->run(call); }).detach();
  return started;
}

void BlockingNcclCall::run(const std::function<void(ncclComm_t&)>& call) noexcept {
  try {
    cuda().set_device(gpu_);
    call(comm_);
  } catch (...) {
    failure_ = std::current_exception();
  }
  if (state_.exchange(State::returned) == State::given_up) {
    abort();
  }
}

bool BlockingNcclCall::try_finish(ncclComm_t& comm) {
  if (state_ != State::returned) {
    return false;
  }
  comm = std::exchange(comm_, nullptr);
  if (failure_) {
    std::rethrow_exception(failure_);
  }
  return true;
}

void BlockingNcclCall::give_up() noexcept {
  if (state_.exchange(State::given_up) == State::returned) {
    abort();
  }
}

void BlockingNcclCall::abort() noexcept {
  if (comm_ != nullptr) {
    end_in_background(std::exchange(comm_, nullptr), gpu_, nccl_calls().abort);
  }
}

}  // namespace dtfft::detail
