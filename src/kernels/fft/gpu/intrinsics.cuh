#pragma once

#include "kernels/copy/copy_part.cuh"
#include "kernels/fft/common/butterflies.cuh"

#define DTFFT_LAMBDA __attribute__((always_inline))
#ifdef __CUDACC__
#define DTFFT_NO_UNROLL _Pragma("unroll 1")
#define DTFFT_CONSTANT __constant__
#else
#define DTFFT_CONSTANT constexpr
#define DTFFT_NO_UNROLL
#endif

// What a GPU has beyond C++: loads and stores that say something to its caches, clusters, atomic sums, and wide
// products.
namespace dtfft::detail {

/// The types that CUDA's loads and stores take.
template <class Real>
struct Words {
  using Pair = double2;
};

template <>
struct Words<float> {
  using Pair = float2;
};

enum class CachePolicy {
  keep,
  stream,  ///< The data is the first to leave L2, where another step has more use for the room.
};

template <CachePolicy Policy, class Word>
DTFFT_INLINE Word load(const Word* word) {
  if constexpr (Policy == CachePolicy::stream) {
    return __ldcs(word);
  } else {
    return *word;
  }
}

template <CachePolicy Policy, class Word>
DTFFT_INLINE void store(Word* word, Word value) {
  if constexpr (Policy == CachePolicy::stream) {
    __stcs(word, value);
  } else {
    *word = value;
  }
}

/// Loads from a table that this kernel does not write. L1 keeps it rather than the data, which passes through only
/// once.
DTFFT_INLINE long long load_table_entry(const long long* entry) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 700
  long long value;
  asm("ld.global.nc.L1::evict_last.s64 %0, [%1];" : "=l"(value) : "l"(entry));
  return value;
#else
  return *entry;
#endif
}

/// Asks for the cache line of a word, without a register to wait for it.
DTFFT_INLINE void prefetch_to_l2([[maybe_unused]] const void* word) {
#ifdef __CUDACC__
  asm volatile("prefetch.global.L2 [%0];" ::"l"(__cvta_generic_to_global(word)));
#endif
}

// The blocks of a cluster run at the same time, and reach each other's shared memory.
#ifdef __CUDACC__

/// Where a word of this block's shared memory lies in that of another.
template <class Word>
DTFFT_INLINE Word* in_block(int block, Word* word) {
  Word* mapped = nullptr;
  asm("mapa.u64 %0, %1, %2;" : "=l"(mapped) : "l"(word), "r"(block));
  return mapped;
}

/// Says that this thread has started. Only then may another block write to its shared memory.
DTFFT_INLINE void join_cluster() { asm volatile("barrier.cluster.arrive.relaxed;" ::: "memory"); }

DTFFT_INLINE void wait_for_cluster() { asm volatile("barrier.cluster.wait;" ::: "memory"); }

DTFFT_INLINE void cluster_barrier() {
  asm volatile("barrier.cluster.arrive;" ::: "memory");
  wait_for_cluster();
}

#endif

/// Always true. A branch that the compiler cannot foresee keeps it from mixing arithmetic into the loads from global
/// memory, where the warp would wait for the first of them before it has started the last.
DTFFT_INLINE bool starts_loads() { return blockIdx.y == 0; }

/// Always true. Such a branch around each part of a long calculation keeps the compiler from loading the constants of
/// all parts at once, into more registers than there are.
DTFFT_INLINE bool starts_part(int part) { return blockIdx.y != static_cast<unsigned>(part) + 1; }

DTFFT_INLINE void add_atomically(double* sum, double value) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 600
  auto* const word = reinterpret_cast<unsigned long long*>(sum);
  for (unsigned long long seen = *word, expected = ~seen; seen != expected;) {
    expected = seen;
    seen = atomicCAS(word, expected, __double_as_longlong(__longlong_as_double(expected) + value));
  }
#else
  atomicAdd(sum, value);
#endif
}

/// Divides `number` by the extent, and returns the remainder.
DTFFT_INLINE unsigned take_digit(unsigned& number, const Divisor& extent) {
  const unsigned rest = (number + __umulhi(number, extent.magic)) >> extent.shift;
  const unsigned digit = number - rest * extent.value;
  number = rest;
  return digit;
}

}  // namespace dtfft::detail
