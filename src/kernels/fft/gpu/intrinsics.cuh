#pragma once

#include "kernels/fft/common/butterflies.cuh"

// The loads and stores of global memory that say something to a GPU's caches.
namespace dtfft::detail {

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

}  // namespace dtfft::detail
