#include "kernels/optimizer/kernel_timer.hpp"

#include "geometry/box.hpp"
#include "runtime/gpu/cuda_check.hpp"

namespace dtfft::detail {
namespace {

/// Short kernels are repeated until they have moved this much, to rise above the resolution of events.
constexpr Index timed_bytes = Index{256} << 20;
constexpr Index most_repeats = 16;

std::shared_ptr<CUevent_st> recorded_event(Stream stream) {
  cudaEvent_t event = nullptr;
  check_cuda(cudaEventCreate(&event), "cudaEventCreate");
  std::shared_ptr<CUevent_st> owner(event, cudaEventDestroy);
  check_cuda(cudaEventRecord(event, static_cast<cudaStream_t>(stream)), "cudaEventRecord");
  return owner;
}

}  // namespace

KernelTimer::KernelTimer(Index moved_bytes) : repeats_(std::min(most_repeats, ceil_div(timed_bytes, moved_bytes))) {
  cudaStream_t stream = nullptr;
  check_cuda(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "cudaStreamCreateWithFlags");
  stream_ = std::shared_ptr<CUstream_st>(stream, cudaStreamDestroy);
}

double KernelTimer::time(const std::function<void(Stream)>& work) const {
  work(stream_.get());  // Keeps the device busy while the timed launches are issued, and fills L2 as they will.
  const auto start = recorded_event(stream_.get());
  for (Index repeat = 0; repeat < repeats_; ++repeat) {
    work(stream_.get());
  }
  const auto end = recorded_event(stream_.get());
  cuda().synchronize(stream_.get());
  float milliseconds = 0;
  check_cuda(cudaEventElapsedTime(&milliseconds, start.get(), end.get()), "cudaEventElapsedTime");
  return 1e-3 * milliseconds / static_cast<double>(repeats_);
}

}  // namespace dtfft::detail
