#pragma once

#include "kernels/fft/gpu/intrinsics.cuh"

// How the threads of a block share a tile of lines, and what all steps on such a tile have in common.
namespace dtfft::detail {

/// A thread's line within the tile, and its place among the threads of that line.
struct Seat {
  int line;
  int thread;
};

/// Neighbouring threads take what is adjacent in memory: the points of one line, or the same point of several.
template <class Spec>
DTFFT_INLINE Seat seat_of(bool threads_follow_points) {
  const unsigned thread = threadIdx.x % (Spec::lines * Spec::threads);
  return threads_follow_points
             ? Seat{static_cast<int>(thread / Spec::threads), static_cast<int>(thread % Spec::threads)}
             : Seat{static_cast<int>(thread % Spec::lines), static_cast<int>(thread / Spec::lines)};
}

/// One line of the tile in shared memory. Two real numbers share a slot.
template <class Spec, bool follows_points = Spec::Input::threads_follow_points, int run = Spec::run_before_gap>
class SharedLine {
 public:
  using Real = typename Spec::Real;
  using Value = Complex<Real>;

  static constexpr bool is_shared = true;
  static constexpr bool threads_follow_points = follows_points;

  DTFFT_INLINE SharedLine(Value* tile, int line) : first_(tile + line * Spec::line_pitch) {}

  [[nodiscard]] DTFFT_INLINE Value complex(int n) const { return slot(n); }
  [[nodiscard]] DTFFT_INLINE Value pair(int j) const { return slot(j); }
  [[nodiscard]] DTFFT_INLINE Real real(int n) const { return part(n); }

  DTFFT_INLINE void put_complex(int n, const Value& value) const { slot(n) = value; }
  DTFFT_INLINE void put_pair(int j, const Value& value) const { slot(j) = value; }
  DTFFT_INLINE void put_real(int n, Real value) const { part(n) = value; }

  /// Writes the real part of a complex number, which is part 0, or the imaginary one.
  DTFFT_INLINE void put_part(int n, int part, Real value) const { reinterpret_cast<Real*>(&slot(n))[part] = value; }

  /// Writes to the same line in the tile of any block of the cluster.
  DTFFT_INLINE void put_in_block(int block, int n, const Value& value) const { *in_block(block, &slot(n)) = value; }

 private:
  /// The first step writes with a stride of its radix. A gap after each such run spreads that over the banks.
  [[nodiscard]] DTFFT_INLINE Value& slot(unsigned n) const {
    return first_[(run == 0 ? n : n + n / run) * Spec::point_pitch];
  }

  [[nodiscard]] DTFFT_INLINE Real& part(unsigned n) const { return reinterpret_cast<Real*>(&slot(n / 2))[n % 2]; }

  Value* first_;
};

/// Power r of a root of unity, whose powers lie `stride` apart. Loading them all is slower than one more product.
template <int stride, class Value>
DTFFT_INLINE Value twiddle(const Value* powers, int r) {
  const auto power = [&](int exponent) { return powers[(exponent - 1) * stride]; };
  return r < 4 || r % 4 == 0 ? power(r) : power(r - r % 4).times(power(r % 4));
}

/// Calls `read(line)`. A line that stands for one of several chooses first, and not at each point.
template <class Line, class Read>
DTFFT_INLINE void read_from(const Line& line, const Read& read) {
  if constexpr (requires { line.choose(read); }) {
    line.choose(read);
  } else {
    read(line);
  }
}

/// The same for the first step of a transform, which reads all its values before it calculates.
template <class Line, class Read>
DTFFT_INLINE void read_all(const Line& line, const Read& read) {
  if (Line::is_shared || starts_loads()) {
    read_from(line, read);
  }
}

DTFFT_INLINE void barrier_if(bool needed) {
  if (needed) {
    __syncthreads();
  }
}

/// How many of a line's items each of its threads takes.
template <class Spec>
DTFFT_INLINE constexpr int rounds_for(int items) {
  return (items + Spec::threads - 1) / Spec::threads;
}

}  // namespace dtfft::detail
