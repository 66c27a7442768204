#include "backends/exchange/nccl/shutdown.hpp"

#include <chrono>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <thread>

#include "backends/exchange/nccl/library_calls.hpp"

namespace dtfft::detail {
namespace {

struct Shutdowns {
  std::mutex mutex;
  std::condition_variable changed;
  int running = 0;

  void await() {
    std::unique_lock lock(mutex);
    changed.wait_for(lock, std::chrono::seconds(5), [this] { return running == 0; });
  }
};

/// Made after CUDA has started, and so destroyed before it ends, but after any plan with static storage.
class ShutdownsAtExit {
 public:
  static const std::shared_ptr<Shutdowns>& get() {
    static const ShutdownsAtExit instance;
    return instance.shutdowns_;
  }

  ShutdownsAtExit() = default;
  ShutdownsAtExit(const ShutdownsAtExit&) = delete;
  ShutdownsAtExit& operator=(const ShutdownsAtExit&) = delete;

  ~ShutdownsAtExit() { shutdowns_->await(); }

 private:
  std::shared_ptr<Shutdowns> shutdowns_ = std::make_shared<Shutdowns>();
};

}  // namespace

void await_shutdowns_at_exit() { ShutdownsAtExit::get(); }

void await_shutdowns() { ShutdownsAtExit::get()->await(); }

void end_in_background(ncclComm_t comm, int gpu, ncclResult_t (*end)(ncclComm_t)) noexcept try {
  const std::shared_ptr<Shutdowns>& shutdowns = ShutdownsAtExit::get();
  const std::lock_guard lock(shutdowns->mutex);
  std::thread([comm, gpu, end, shutdowns] {
    cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;  // The caller may be capturing a graph meanwhile.
    cudaThreadExchangeStreamCaptureMode(&mode);
    cudaSetDevice(gpu);
    end(comm);
    const std::lock_guard ending(shutdowns->mutex);
    --shutdowns->running;
    shutdowns->changed.notify_all();
  }).detach();
  ++shutdowns->running;
} catch (const std::exception&) {
  nccl_calls().abort(comm);
}

}  // namespace dtfft::detail
