#pragma once

#include <cmath>
#include <numeric>

#include "geometry/stage.hpp"

// What makes lines fast or slow, as far as the engines' costs have it in common. The native engines and cuFFT all count
// that a large prime becomes a convolution, that an odd number of real points takes twice the arithmetic, and that rows
// should begin on a cache line. Each has its fitted constants in its own `cost` files. FFTW's cost takes all
// lengths to be equally good.
namespace dtfft::detail {

/// The length of the complex transform that a line comes down to. Real points go in pairs if their number is even.
inline Index complex_length(const AxisFft& fft) {
  const bool is_extended = fft.transform == Transform::dct1 || fft.transform == Transform::dst1;
  const Index points = is_extended ? fft.period() : fft.length;
  const bool is_real = fft.halves || !fft.is_fourier();
  return is_real && points % 2 == 0 ? points / 2 : points;
}

/// Whether real points are transformed as so many complex ones, which is twice the work.
inline bool is_odd_and_real(const AxisFft& fft) {
  return (fft.halves || !fft.is_fourier()) && complex_length(fft) == fft.length;
}

/// The largest power of two, up to `most_bytes`, that divides the distance between neighbours along an axis on both
/// sides of a Stage. A side on which they are adjacent does not count.
inline Index stride_alignment(const Stage& stage, int axis, Index most_bytes) {
  Index alignment = most_bytes;
  for (const Operand* side : {&stage.input, &stage.output}) {
    for (const View& view : side->views) {
      if (view.location.stride[axis] != 1) {
        alignment = std::gcd(alignment, view.location.stride[axis] * side->stored().bytes());
      }
    }
  }
  return alignment;
}

/// How often that alignment is halved, from the size of a GPU's cache line.
inline double gpu_misalignment(const Stage& stage, int axis) {
  constexpr Index line_bytes = 128;
  return std::log2(line_bytes / stride_alignment(stage, axis, line_bytes));
}

}  // namespace dtfft::detail
