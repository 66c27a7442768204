#pragma once

// What CUDA gives a kernel, on the host. The threads of a cluster of blocks are fibers, and each runs until its next
// barrier.
#include <math.h>
#include <ucontext.h>

#include <bit>
#include <cstdlib>
#include <cstring>

struct double2 {
  double x, y;
};
struct float2 {
  float x, y;
};

namespace emulated {

constexpr int most_threads = 8 * 1024;
constexpr int stack_bytes = 256 << 10;

struct Block {
  ucontext_t scheduler;
  ucontext_t threads[most_threads];
  ucontext_t* running;
  int shared_pitch;  ///< Bytes from a block's shared memory to that of the next in its cluster.
  int place;         ///< Of the running block in its cluster.
  void (*kernel)();
  int finished;
};

inline Block block;

}  // namespace emulated

inline struct { unsigned x, y; } threadIdx, blockIdx, gridDim;

#define __builtin_assume(condition)
#define __umulhi(a, b) static_cast<unsigned>(static_cast<unsigned long long>(a) * (b) >> 32)
#define __cvta_global_to_generic(address) aligned<Word>(address)
#define __ldcs(address) (*(address))
#define __stcs(address, value) (*(address) = (value))
#define __double_as_longlong(value) std::bit_cast<long long>(value)
#define __longlong_as_double(bits) std::bit_cast<double>(bits)
#define atomicMax(address, value) (*(address) = *(address) > (value) ? *(address) : (value))
#define __threadfence()
#define __nanosleep(time) std::abort()  // Blocks run in the order of their tickets, so none has to wait.
#define atomicAdd(address, value) ((*(address) += (value)) - (value))
#define __syncthreads() swapcontext(emulated::block.running, &emulated::block.scheduler)
#define join_cluster()
#define wait_for_cluster() __syncthreads()
#define cluster_barrier() __syncthreads()

template <class Word>
Word* in_block(int block, Word* word) {
  return word + (block - emulated::block.place) * (emulated::block.shared_pitch / static_cast<int>(sizeof(Word)));
}

/// A GPU faults on a word that is not aligned to its size.
template <class Word>
void* aligned(unsigned long long address) {
  return address % sizeof(Word) == 0 ? reinterpret_cast<void*>(address) : nullptr;
}

namespace emulated {

/// Runs one cluster. Odd ones take their threads in reverse, so that a missing barrier shows either way.
/// Returns whether all threads reached the same barriers.
inline bool run_cluster(unsigned number, int blocks, int block_threads, char* stacks, void (*kernel)()) {
  const int threads = blocks * block_threads;
  block.kernel = kernel;
  block.finished = 0;
  for (int thread = 0; thread < threads; ++thread) {
    ucontext_t& context = block.threads[thread];
    getcontext(&context);
    context.uc_stack = {.ss_sp = stacks + std::size_t{stack_bytes} * thread, .ss_flags = 0, .ss_size = stack_bytes};
    context.uc_link = &block.scheduler;
    makecontext(
        &context,
        [] {
          block.kernel();
          ++block.finished;
        },
        0);
  }
  while (block.finished == 0) {
    for (int turn = 0; turn < threads; ++turn) {
      const int thread = number % 2 == 0 ? turn : threads - 1 - turn;
      block.place = thread / block_threads;
      blockIdx.x = number * blocks + block.place;
      threadIdx.x = thread % block_threads;
      block.running = &block.threads[thread];
      swapcontext(&block.scheduler, block.running);
    }
  }
  return block.finished == threads;
}

}  // namespace emulated

#include "kernels/fft/gpu/fused_tile.cuh"
#include "kernels/fft/gpu/plane.cuh"
#include "kernels/fft/gpu/turn_tile.cuh"
#include "kernels/pointwise/points.cuh"

namespace emulated {

inline void* const* arguments;
inline char* shared;

template <class Argument>
const Argument& argument(int number) {
  return *static_cast<const Argument*>(arguments[number]);
}

template <template <class> class Tile, class Spec>
void lines() {
  const auto& lines = argument<typename Spec::Arguments>(0);
  auto* const tile =
      reinterpret_cast<dtfft::detail::Complex<typename Spec::Real>*>(shared + block.place * block.shared_pitch);
  if constexpr (requires { typename Spec::Formula; }) {
    Tile<Spec>(lines, argument<typename Spec::Formula::Arguments>(1), blockIdx.x, tile).run();
  } else {
    Tile<Spec>(lines, blockIdx.x / Spec::cluster, tile).run();
  }
}

template <class First, class Second>
void planes() {
  using Value = dtfft::detail::Complex<typename First::Real>;
  static unsigned ticket;
  dtfft::detail::run_planes<First, Second>(
      argument<typename First::Arguments>(0), argument<typename Second::Arguments>(1),
      argument<dtfft::detail::PlaneOrder>(2), reinterpret_cast<Value*>(shared), ticket);
}

template <class Spec>
void points() {
  dtfft::detail::run_points<Spec>(argument<dtfft::detail::Points>(0), argument<typename Spec::Formula::Arguments>(1),
                                  reinterpret_cast<double*>(shared));
}

/// Runs a launch. Shared memory is NaN at first, and must stay so beyond `shared_bytes`.
template <void (*kernel)()>
bool launch(long long blocks, int cluster, int threads, int shared_bytes, void* const* given) {
  constexpr int guard_bytes = 256;
  arguments = given;
  gridDim.x = blocks;
  block.shared_pitch = shared_bytes + guard_bytes;
  shared = static_cast<char*>(std::malloc(cluster * block.shared_pitch));
  auto* const stacks = static_cast<char*>(std::malloc(std::size_t{stack_bytes} * cluster * threads));
  bool sound = true;
  for (unsigned number = 0; number < blocks / cluster; ++number) {
    std::memset(shared, -1, cluster * block.shared_pitch);
    sound &= run_cluster(number, cluster, threads, stacks, kernel);
    for (int i = 0; i < cluster * guard_bytes; ++i) {
      sound &= shared[i / guard_bytes * block.shared_pitch + shared_bytes + i % guard_bytes] == static_cast<char>(-1);
    }
  }
  std::free(stacks);
  std::free(shared);
  return sound;
}

}  // namespace emulated
