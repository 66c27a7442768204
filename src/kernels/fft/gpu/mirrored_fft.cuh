#pragma once

#include "kernels/fft/common/line_rules.cuh"
#include "kernels/fft/gpu/core_method.cuh"
#include "kernels/fft/gpu/prime_butterfly.cuh"
#include "kernels/fft/gpu/shared_line.cuh"

// The cosine and sine transforms of type 1, in half the work of their core and with its accuracy.
//
// The line and its mirror image are a matrix, which Cooley and Tukey's method transforms by columns and then by rows.
// Half of the columns mirror the others, so the first step leaves them out. The rest are real, and so have half
// spectra. After the twiddle factors, each row is itself a half spectrum, which the second step takes to real results.
namespace dtfft::detail {

template <class Spec, LineKind kind>
class MirroredFft {
 public:
  using Real = typename Spec::Real;
  using Value = Complex<Real>;

  DTFFT_INLINE MirroredFft(Value* tile, const Value* twiddles) : tile_(tile), twiddles_(twiddles) {}

  template <class In, class Out>
  DTFFT_INLINE void run(const In& in, const Out& out) const {
    transform_columns(in);
    transform_rows(out);
  }

 private:
  static constexpr bool sine = kind == LineKind::dst1;
  static constexpr int height = Spec::radix(0);  ///< It is even.
  static constexpr int width = Spec::radix(1);
  static constexpr int period = height * width;
  static constexpr int columns = width / 2 + 1;  ///< Those that are transformed.
  static constexpr int rows = height / 2 + 1;

  /// `value` times exp(-2πi k / n), for k up to n / 4.
  template <int n>
  static DTFFT_INLINE Value rotated(const Value& value, int k) {
    constexpr auto roots = [] {
      struct {
        Complex<Real> all[n / 4 + 1];
      } made{};
      for (int power = 0; power <= n / 4; ++power) {
        made.all[power] = {static_cast<Real>(cos_of_turn(power, n)), static_cast<Real>(-sin_of_turn(power, n))};
      }
      return made;
    }();
    if (k == 0) {
      return value;
    }
    return 4 * k == n ? value.times_minus_i() : value.times(roots.all[k]);
  }

  /// Point r of column j. A sine transform's line lies between two zeros, and its mirror image is negative.
  template <class Line>
  static DTFFT_INLINE Real sample(const Line& line, int j, int r) {
    const bool is_mirrored = 2 * r >= height;
    const int n = is_mirrored ? period - j - r * width : j + r * width;
    if constexpr (sine) {
      const bool is_zero = j == 0 && (r == 0 || 2 * r == height);
      const Real value = is_zero ? Real(0) : line.real(n - 1);
      return is_mirrored ? -value : value;
    } else {
      return line.real(n);
    }
  }

  /// Takes result s of row k. The first and the last row hold their own mirror images.
  template <class Out>
  static DTFFT_INLINE void put_result(const Out& out, int k, int s, Real value) {
    const bool is_mirrored = 2 * s >= width;
    const int mode = is_mirrored ? period - k - s * height : k + s * height;
    const bool is_an_end = (s == 0 && k == 0) || (2 * s == width && k == 0) || (2 * s + 1 == width && k == rows - 1);
    const bool is_repeated = is_mirrored && !is_an_end && (k == 0 || k == rows - 1);
    if (!is_repeated && !(sine && is_an_end)) {
      out.put_real(sine ? mode - 1 : mode, sine && is_mirrored ? -value : value);
    }
  }

  template <class In>
  DTFFT_INLINE void transform_columns(const In& in) const {
    constexpr int rounds = rounds_for<Spec>(columns);
    constexpr int half = height / 2;
    const Seat seat = seat_of<Spec>(Spec::Input::threads_follow_points);
    const SharedLine<Spec> out(tile_, seat.line);
    Value pairs[rounds][half];
    read_all(in, [&](const auto& line) DTFFT_LAMBDA {
      DTFFT_UNROLL
      for (int round = 0; round < rounds; ++round) {
        if (const int j = seat.thread + round * Spec::threads; j < columns) {
          DTFFT_UNROLL
          for (int r = 0; r < half; ++r) {
            pairs[round][r] = {sample(line, j, 2 * r), sample(line, j, 2 * r + 1)};
          }
        }
      }
    });
    barrier_if(In::is_shared);
    DTFFT_UNROLL
    for (int round = 0; round < rounds; ++round) {
      if (const int j = seat.thread + round * Spec::threads; j < columns) {
        Butterfly<Real, half>::run(pairs[round]);
        const auto put = [&](int k, const Value& twice_the_mode) DTFFT_LAMBDA {
          out.put_complex(j * rows + k, twice_the_mode.times(twiddles_[k * columns + j]));
        };
        DTFFT_UNROLL
        for (int k = 0; k <= half / 2; ++k) {
          const Value low = pairs[round][k];
          const Value high = pairs[round][(half - k) % half].conjugate();
          const Value odd = rotated<height>((low - high).times_minus_i(), k);
          put(k, low + high + odd);
          if (2 * k < half) {
            put(half - k, (low + high - odd).conjugate());
          }
        }
      }
    }
    __syncthreads();
  }

  template <class Out>
  DTFFT_INLINE void transform_rows(const Out& out) const {
    constexpr int rounds = rounds_for<Spec>(rows);
    const Seat seat = seat_of<Spec>(Out::threads_follow_points);
    const SharedLine<Spec> in(tile_, seat.line);
    Value modes[rounds][columns];
    DTFFT_UNROLL
    for (int round = 0; round < rounds; ++round) {
      if (const int k = seat.thread + round * Spec::threads; k < rows) {
        DTFFT_UNROLL
        for (int j = 0; j < columns; ++j) {
          modes[round][j] = in.complex(j * rows + k);
        }
      }
    }
    barrier_if(Out::is_shared);
    DTFFT_UNROLL
    for (int round = 0; round < rounds; ++round) {
      if (const int k = seat.thread + round * Spec::threads; k < rows) {
        if constexpr (width % 2 == 0) {
          transform_even_row(out, k, modes[round]);
        } else if constexpr (width > largest_whole_prime && is_prime(width)) {
          put_real_parts<width>(modes[round], [&](int s, Real value) DTFFT_LAMBDA { put_result(out, k, s, value); });
        } else {
          transform_odd_row(out, k, modes[round]);
        }
      }
    }
    barrier_if(Out::is_shared);
  }

  /// A butterfly of half the width gives the results in pairs.
  template <class Out>
  static DTFFT_INLINE void transform_even_row(const Out& out, int k, const Value (&modes)[columns]) {
    constexpr int half = width / 2;
    Value pairs[half];
    DTFFT_UNROLL
    for (int j = 0; j <= half / 2; ++j) {
      const Value high = modes[half - j].conjugate();
      const Value odd = rotated<width>((high - modes[j]).times_minus_i(), j);
      pairs[j] = modes[j] + high + odd;
      if (j > 0 && 2 * j < half) {
        pairs[half - j] = (modes[j] + high - odd).conjugate();
      }
    }
    Butterfly<Real, half>::run(pairs);
    DTFFT_UNROLL
    for (int s = 0; s < half; ++s) {
      put_result(out, k, 2 * s, pairs[s].re);
      put_result(out, k, 2 * s + 1, pairs[s].im);
    }
  }

  /// The twiddle factors have doubled the modes whose mirror images are left out. The results are then the real parts.
  template <class Out>
  static DTFFT_INLINE void transform_odd_row(const Out& out, int k, const Value (&modes)[columns]) {
    Value values[width] = {};
    DTFFT_UNROLL
    for (int j = 0; j < columns; ++j) {
      values[j] = modes[j];
    }
    Butterfly<Real, width>::run(values);
    DTFFT_UNROLL
    for (int s = 0; s < width; ++s) {
      put_result(out, k, s, values[s].re);
    }
  }

  Value* tile_;
  const Value* twiddles_;
};

}  // namespace dtfft::detail
