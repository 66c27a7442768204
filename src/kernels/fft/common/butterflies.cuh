#pragma once

// Fourier transforms of a few values that are held in registers. NVRTC and the host's compiler both read this file.
//
// A Number is a float or a double, or a vector of them with one line in each lane. Multiplying and adding is fused only
// where this code says so, which makes a result the same wherever the code is inlined. So compile it without
// contraction.
#ifdef __CUDACC__
#define DTFFT_INLINE __device__ __forceinline__
#define DTFFT_UNROLL _Pragma("unroll")
#else
#include <cmath>
#define DTFFT_INLINE inline __attribute__((always_inline))
#define DTFFT_UNROLL _Pragma("GCC unroll 64")
#endif

namespace dtfft::detail {

/// How to calculate with a Number. A vector type specialises it.
template <class Number>
struct Arithmetic {
  using Real = Number;  ///< The type of a constant.

  /// a × b + c, rounded once.
  static DTFFT_INLINE Number fused(Number a, Number b, Number c) {
#ifdef __CUDACC__
    return fma(a, b, c);
#else
    return std::fma(a, b, c);
#endif
  }
};

template <class Number>
using RealOf = typename Arithmetic<Number>::Real;

template <class Number>
struct alignas(sizeof(Number) <= 8 ? 2 * sizeof(Number) : alignof(Number)) Complex {
  Number re;
  Number im;

  friend DTFFT_INLINE Complex operator+(const Complex& a, const Complex& b) { return {a.re + b.re, a.im + b.im}; }
  friend DTFFT_INLINE Complex operator-(const Complex& a, const Complex& b) { return {a.re - b.re, a.im - b.im}; }

  [[nodiscard]] DTFFT_INLINE Complex conjugate() const { return {re, -im}; }
  [[nodiscard]] DTFFT_INLINE Complex times_minus_i() const { return {im, -re}; }

  /// A backward transform is a forward one between two of these.
  [[nodiscard]] DTFFT_INLINE Complex swapped() const { return {im, re}; }

  template <class Factor>
  [[nodiscard]] DTFFT_INLINE Complex scaled(const Factor& factor) const {
    return {re * factor, im * factor};
  }

  /// `factor` is made of Numbers or of constants.
  template <class Factor>
  [[nodiscard]] DTFFT_INLINE Complex times(const Complex<Factor>& factor) const {
    return {Arithmetic<Number>::fused(re, factor.re, -(im * factor.im)),
            Arithmetic<Number>::fused(re, factor.im, im * factor.re)};
  }

  /// This plus `factor` times `other`.
  [[nodiscard]] DTFFT_INLINE Complex plus(RealOf<Number> factor, const Complex& other) const {
    return {Arithmetic<Number>::fused(other.re, factor, re), Arithmetic<Number>::fused(other.im, factor, im)};
  }
};

/// cos(2π k / n), from the series on the first octant. NVRTC has no cosine that it can evaluate while compiling.
DTFFT_INLINE constexpr double cos_of_turn(int k, int n) {
  int eighths = 8 * (k % n);  // The angle is 2π eighths / 8n.
  eighths = eighths > 4 * n ? 8 * n - eighths : eighths;
  const bool negative = eighths > 2 * n;
  eighths = negative ? 4 * n - eighths : eighths;
  const bool by_sine = eighths > n;
  const double angle = 0.785398163397448309616 * (by_sine ? 2 * n - eighths : eighths) / n;
  double sum = 1;
  for (int term = by_sine ? 23 : 22; term > 1; term -= 2) {
    sum = 1 - sum * angle * angle / (term * (term - 1));
  }
  return (negative ? -sum : sum) * (by_sine ? angle : 1);
}

DTFFT_INLINE constexpr double sin_of_turn(int k, int n) { return cos_of_turn(4 * k + 3 * n, 4 * n); }

/// The DFT of `radix` values, for any radix. Its recursion and its loops vanish at compile time.
template <class Number, int radix>
struct Butterfly {
  using Value = Complex<Number>;
  using Real = RealOf<Number>;

  /// Transforms forward, in place.
  static DTFFT_INLINE void run(Value (&v)[radix]) {
    if constexpr (radix == 2) {
      const Value first = v[0];
      v[0] = first + v[1];
      v[1] = first - v[1];
    } else if constexpr (rows < radix) {
      run_composite(v);
    } else if constexpr (radix > 1) {
      run_odd_prime(v);
    }
  }

 private:
  /// The power of the smallest prime, if that leaves another factor. Otherwise 4, or else that prime.
  static DTFFT_INLINE constexpr int first_factor() {
    int prime = 2;
    while (prime < radix && radix % prime != 0) {
      ++prime;
    }
    int power = 1;
    while (radix % (power * prime) == 0) {
      power *= prime;
    }
    if (power < radix || radix == 1) {
      return power;
    }
    return radix > 4 && prime == 2 ? 4 : prime;
  }

  static constexpr int rows = first_factor();
  static constexpr int columns = radix / rows;
  static constexpr bool coprime = rows % 2 == 0 ? columns % 2 == 1 : columns % rows != 0;

  struct Roots {
    Real cosine[radix];
    Real sine[radix];
  };

  static DTFFT_INLINE constexpr Roots make_roots() {
    Roots roots{};
    for (int k = 0; k < radix; ++k) {
      roots.cosine[k] = static_cast<Real>(cos_of_turn(k, radix));
      roots.sine[k] = static_cast<Real>(sin_of_turn(k, radix));
    }
    return roots;
  }

  /// `value` times exp(-2πi k / radix).
  static DTFFT_INLINE Value rotated(const Value& value, int k) {
    constexpr Roots roots = make_roots();
    if (k == 0) {
      return value;
    }
    return 4 * k == radix ? value.times_minus_i() : value.times(Complex<Real>{roots.cosine[k], -roots.sine[k]});
  }

  /// Outputs k and radix - k share their sums.
  static DTFFT_INLINE void run_odd_prime(Value (&v)[radix]) {
    constexpr Roots roots = make_roots();
    constexpr int half = radix / 2;
    const Value first = v[0];
    Value sums[half];
    Value differences[half];
    DTFFT_UNROLL
    for (int j = 1; j <= half; ++j) {
      sums[j - 1] = v[j] + v[radix - j];
      differences[j - 1] = (v[j] - v[radix - j]).times_minus_i();
      v[0] = v[0] + sums[j - 1];
    }
    DTFFT_UNROLL
    for (int k = 1; k <= half; ++k) {
      Value even = first.plus(roots.cosine[k], sums[0]);
      Value odd = differences[0].scaled(roots.sine[k]);
      DTFFT_UNROLL
      for (int j = 2; j <= half; ++j) {
        even = even.plus(roots.cosine[j * k % radix], sums[j - 1]);
        odd = odd.plus(roots.sine[j * k % radix], differences[j - 1]);
      }
      v[k] = even + odd;
      v[radix - k] = even - odd;
    }
  }

  /// Columns, then rows. Coprime factors need no rotations between them (Good and Thomas); others do (Cooley and
  /// Tukey).
  static DTFFT_INLINE void run_composite(Value (&v)[radix]) {
    Value grid[rows][columns];
    DTFFT_UNROLL
    for (int column = 0; column < columns; ++column) {
      Value part[rows];
      DTFFT_UNROLL
      for (int row = 0; row < rows; ++row) {
        part[row] = v[(row * columns + column * (coprime ? rows : 1)) % radix];
      }
      Butterfly<Number, rows>::run(part);
      DTFFT_UNROLL
      for (int row = 0; row < rows; ++row) {
        grid[row][column] = coprime ? part[row] : rotated(part[row], row * column);
      }
    }
    DTFFT_UNROLL
    for (int row = 0; row < rows; ++row) {
      Butterfly<Number, columns>::run(grid[row]);
    }
    DTFFT_UNROLL
    for (int k = 0; k < radix; ++k) {
      v[k] = grid[k % rows][coprime ? k % columns : k / rows];
    }
  }
};

}  // namespace dtfft::detail
