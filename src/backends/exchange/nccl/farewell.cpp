#include "backends/exchange/nccl/farewell.hpp"

#include <chrono>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <thread>

namespace dtfft::detail {
namespace {

struct Farewells {
  std::mutex mutex;
  std::condition_variable changed;
  int running = 0;
};

/// Made after CUDA has started, and so destroyed before it ends, but after any plan with static storage.
class FarewellsAtExit {
 public:
  static const std::shared_ptr<Farewells>& get() {
    static const FarewellsAtExit instance;
    return instance.farewells_;
  }

  FarewellsAtExit() = default;
  FarewellsAtExit(const FarewellsAtExit&) = delete;
  FarewellsAtExit& operator=(const FarewellsAtExit&) = delete;

  ~FarewellsAtExit() {
    std::unique_lock lock(farewells_->mutex);
    farewells_->changed.wait_for(lock, std::chrono::seconds(5), [this] { return farewells_->running == 0; });
  }

 private:
  std::shared_ptr<Farewells> farewells_ = std::make_shared<Farewells>();
};

}  // namespace

void expect_farewells() { FarewellsAtExit::get(); }

void end_in_background(ncclComm_t comm, int gpu, ncclResult_t (*end)(ncclComm_t)) noexcept try {
  const std::shared_ptr<Farewells>& farewells = FarewellsAtExit::get();
  const std::lock_guard lock(farewells->mutex);
  std::thread([comm, gpu, end, farewells] {
    cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;  // The caller may be capturing a graph meanwhile.
    cudaThreadExchangeStreamCaptureMode(&mode);
    cudaSetDevice(gpu);
    end(comm);
    const std::lock_guard ending(farewells->mutex);
    --farewells->running;
    farewells->changed.notify_all();
  }).detach();
  ++farewells->running;
} catch (const std::exception&) {
  ncclCommAbort(comm);
}

}  // namespace dtfft::detail
