#pragma once

#include "kernels/fft/common/butterflies.cuh"

// What a line kernel's radices stand for. NVRTC and the host's compiler both read this file.
namespace dtfft::detail {

enum class CoreMethod {
  direct,       ///< Their product is the length of the core.
  convolution,  ///< It is the length of a convolution that gives the core, by Bluestein's method.
  mirrored,     ///< It is the length of a line of type 1 with its mirror image, which two steps on real numbers take.
};

DTFFT_INLINE constexpr bool is_prime(int number) {
  for (int factor = 2; factor * factor <= number; ++factor) {
    if (number % factor == 0) {
      return false;
    }
  }
  return number > 1;
}

/// The largest prime whose butterfly fits the registers of one thread.
constexpr int largest_whole_prime = 31;

/// A larger one takes two threads. One makes the real parts of its results, and the other the imaginary parts.
DTFFT_INLINE constexpr int threads_per_butterfly(int radix) {
  return radix > largest_whole_prime && is_prime(radix) ? 2 : 1;
}

}  // namespace dtfft::detail
