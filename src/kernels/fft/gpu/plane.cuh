#pragma once

#include "kernels/fft/gpu/plane_arguments.cuh"
#include "kernels/fft/gpu/tile.cuh"

// The plane kernel: two line kernels in one launch. The second follows the first so closely that it finds its plane in
// L2, which saves one trip to memory and back.
namespace dtfft::detail {

/// Blocks take their tiles by ticket, so that one only ever waits for blocks that are already running.
template <class First, class Second>
DTFFT_INLINE void run_planes(const typename First::Arguments& first, const typename Second::Arguments& second,
                             const PlaneOrder& order, Complex<typename First::Real>* shared, unsigned& ticket) {
  if (threadIdx.x == 0) {
    ticket = atomicAdd(order.counts, 1U);
  }
  __syncthreads();

  // Each round of tickets holds one plane's tiles of both axes, evenly mixed.
  const unsigned round_length = order.first_tiles + order.second_tiles;
  const unsigned round = ticket / round_length;
  const unsigned turn = ticket % round_length;
  const unsigned firsts_before = turn * order.first_tiles / round_length;
  const bool is_first = (turn + 1) * order.first_tiles / round_length > firsts_before;
  const unsigned second_tile = round * order.second_tiles + turn - firsts_before - order.lag;  // Wraps at the start.
  unsigned* const finished = order.counts + 1;

  if (is_first && round < order.planes) {
    Tile<First>(first, round * order.first_tiles + firsts_before, shared).run();
    __syncthreads();
    if (threadIdx.x == 0) {
      __threadfence();
      atomicAdd(finished + round, 1U);
    }
  } else if (!is_first && second_tile < order.planes * order.second_tiles) {
    if (threadIdx.x == 0) {
      const volatile unsigned& count = finished[second_tile / order.second_tiles];
      while (count < order.first_tiles) {
        __nanosleep(100);
      }
      __threadfence();
    }
    __syncthreads();
    Tile<Second>(second, second_tile, shared).run();
  }
}

}  // namespace dtfft::detail
