#include <dtfft/buffer.hpp>

#include "hand_kernels.hpp"

namespace dtfft::cli {
namespace {

constexpr unsigned hand_threads = 256;
constexpr unsigned measuring_blocks = 1024;

template <class Kernel>
__global__ void over_points(Kernel kernel) {
  if (const Index i = Index{blockIdx.x} * hand_threads + threadIdx.x; i < kernel.points) {
    kernel(i);
  }
}

template <class Kernel>
__global__ void over_modes(Kernel kernel) {
  const unsigned row = kernel.modes.count[0];
  if (const unsigned i = blockIdx.x * hand_threads + threadIdx.x; i < row * kernel.modes.count[1]) {
    kernel.modes.visit(kernel, i % row, i / row, blockIdx.y);
  }
}

template <class Kernel>
void launch_by_hand(const Kernel& kernel) {
  if constexpr (requires { kernel.modes; }) {
    const int* count = kernel.modes.count;
    over_modes<<<dim3(count[0] * count[1] / hand_threads + 1, count[2]), hand_threads>>>(kernel);
  } else {
    over_points<<<kernel.points / hand_threads + 1, hand_threads>>>(kernel);
  }
}

template <class Real>
__global__ void add_up(Difference difference, Deviation* total) {
  Deviation sums;
  const Index volume = difference.layout.volume();
  for (Index n = blockIdx.x * hand_threads + threadIdx.x; n < volume; n += measuring_blocks * hand_threads) {
    difference.add<Real>(n, sums);
  }
  atomicAdd(&total->difference, sums.difference);
  atomicAdd(&total->expected, sums.expected);
}

}  // namespace

void run_on_gpu(const HandKernel& kernel) {
  std::visit([](const auto& chosen) { launch_by_hand(chosen); }, kernel);
}

Deviation measure_on_gpu(const Difference& difference, Precision precision) {
  Buffer<Deviation> total(Device::cuda, 1);
  const auto kernel = precision == Precision::float32 ? add_up<float> : add_up<double>;
  kernel<<<measuring_blocks, hand_threads>>>(difference, total.data());
  return total.to_host().front();
}

}  // namespace dtfft::cli
