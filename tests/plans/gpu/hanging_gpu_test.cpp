// A GPU whose stream does not move on, as when a write to a peer hangs. A host function on the stream stands in for
// that.
#include <cuda_runtime_api.h>

#include <atomic>
#include <chrono>
#include <thread>

#include "support/on_device.hpp"

namespace dtfft::test {
namespace {

class HangingGpu : public OnDevice {
 protected:
  void TearDown() override {
    is_freed_ = true;
    if (!IsSkipped()) {
      EXPECT_EQ(cudaDeviceSynchronize(), cudaSuccess);
      EXPECT_GT(largest_of(holds_), 0) << "No stream was held.";
    }
  }

  /// On rank 1, until the test ends or so many seconds have passed.
  void hold_once(void* stream, int seconds) {
    const auto wait = [](void* fixture) {
      const HangingGpu& self = *static_cast<HangingGpu*>(fixture);
      while (!self.is_freed_ && std::chrono::steady_clock::now() < self.until_) {
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
      }
    };
    if (rank_in() == 1 && holds_++ == 0) {
      until_ = std::chrono::steady_clock::now() + std::chrono::seconds(seconds);
      EXPECT_EQ(cudaLaunchHostFunc(static_cast<cudaStream_t>(stream), wait, this), cudaSuccess);
    }
  }

  void hold_the_peer_check(int seconds) {
    detail::test_hooks().gpus_are_distinct = true;
    detail::test_hooks().gpus_have_nvlink = true;
    detail::test_hooks().before_peer_check = [this, seconds](void* stream) { hold_once(stream, seconds); };
  }

  static constexpr int for_ever = 1000;

 private:
  std::atomic<bool> is_freed_ = false;
  std::chrono::steady_clock::time_point until_;
  int holds_ = 0;
};
INSTANTIATE_TEST_SUITE_P(Cuda, HangingGpu, testing::Values(Device::cuda));

TEST_P(HangingGpu, ALatePeerCheckLeavesTheNextBackEnd) {
  detail::test_hooks().stall_seconds = 2;
  hold_the_peer_check(3);
  const Case test{.dims = {8, 8, 8}};
  AnyPlan made = plan(test);
  EXPECT_NE(made.report().backend, "direct");
  check(test, made);
}

// The last two leave the GPU's memory taken for good.
TEST_P(HangingGpu, APeerCheckThatNeverEndsIsAnError) {
  detail::test_hooks().stall_seconds = 0.5;
  hold_the_peer_check(for_ever);
  expect_refused({.dims = {8, 8, 8}}, {"a GPU hangs", "NCCL_P2P_DISABLE=1"}, ErrorCode::gpu);
}

TEST_P(HangingGpu, ATrialThatNeverEndsIsAnError) {
  detail::test_hooks().stall_seconds = 0.5;
  detail::test_hooks().before_step = [&] { hold_once(nullptr, for_ever); };
  expect_refused({.dims = {8, 8, 8}, .options = "effort=measure backend=p2p gpu_aware_mpi=off"},
                 {"a GPU hangs", "stalled"}, ErrorCode::gpu);
}

}  // namespace
}  // namespace dtfft::test
