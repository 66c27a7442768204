#pragma once

#include "kernels/fft/common/butterflies.cuh"

// Every kind of transform of one line, as a forward complex FFT, the core, between a rule that makes its input and one
// that uses its output. No rule looks at another line. NVRTC and the host's compiler both read this file.
//
// The rules read a line through `in.real(n)`, `in.pair(j)`, which is the reals 2j and 2j + 1, and `in.complex(n)`.
// They write it through `out.put_real(n, value)`, `out.put_pair(j, value)` and `out.put_complex(n, value)`.
namespace dtfft::detail {

enum class LineKind { forward, backward, r2c, c2r, r2hc, hc2r, dct1, dct2, dct3, dct4, dst1, dst2, dst3, dst4 };

DTFFT_INLINE constexpr bool is_complex(LineKind kind) {
  return kind == LineKind::forward || kind == LineKind::backward;
}
DTFFT_INLINE constexpr bool is_type_four(LineKind kind) { return kind == LineKind::dct4 || kind == LineKind::dst4; }

/// Whether a kind rests on the transform from a half spectrum to real data, and not on the one from real data.
DTFFT_INLINE constexpr bool rests_on_c2r(LineKind kind) {
  return kind == LineKind::c2r || kind == LineKind::hc2r || kind == LineKind::dct3 || kind == LineKind::dst3;
}

/// The length of the Fourier transform that a kind rests on. Those of type 1 extend the line by its mirror image.
DTFFT_INLINE constexpr int extended_length(LineKind kind, int n) {
  if (kind == LineKind::dct1) {
    return 2 * (n - 1);
  }
  return kind == LineKind::dst1 ? 2 * (n + 1) : n;
}

/// Whether the core takes two real numbers for one complex one, and so has half the length.
DTFFT_INLINE constexpr bool is_halved(LineKind kind, int n) {
  return !is_complex(kind) && extended_length(kind, n) % 2 == 0;
}

DTFFT_INLINE constexpr int core_length(LineKind kind, int n) {
  return extended_length(kind, n) / (is_halved(kind, n) ? 2 : 1);
}

/// Whether the core's input, or its output, has to be taken in pairs k and core - k.
DTFFT_INLINE constexpr bool pairs_input(LineKind kind, bool halved) { return halved && rests_on_c2r(kind); }
DTFFT_INLINE constexpr bool pairs_output(LineKind kind, bool halved) {
  return halved && !rests_on_c2r(kind) && !is_type_four(kind);
}

/// The rules for lines of `n` points. `halved` is is_halved(kind, n). twiddles.hpp makes the tables.
template <class Number, LineKind kind, bool halved>
struct LineRules {
  using Value = Complex<Number>;
  using Real = RealOf<Number>;

  int n;
  const Complex<Real>* halves;  ///< exp(-2πi k / extended length), for k up to core / 2.
  const Complex<Real>* shifts;  ///< What turns a Fourier transform into one of type 2, 3 or 4.

  /// Element j of the core's input, unless pairs_input().
  template <class In>
  [[nodiscard]] DTFFT_INLINE Value input(const In& in, int j) const {
    if constexpr (is_complex(kind)) {
      return kind == LineKind::forward ? in.complex(j) : in.complex(j).swapped();
    } else if constexpr (is_type_four(kind)) {
      return type_four_input(in, j).times(shifts[j]);
    } else if constexpr (rests_on_c2r(kind)) {
      const bool mirrored = 2 * j > n;
      const int k = mirrored ? n - j : j;
      const Value value = mode(stored_mode(in, k), k);
      return (mirrored ? value.conjugate() : value).swapped();
    } else if constexpr (!halved) {
      return {sample(in, j), Number{}};
    } else if constexpr (kind == LineKind::r2c || kind == LineKind::r2hc) {
      return in.pair(j);
    } else {
      return {sample(in, 2 * j), sample(in, 2 * j + 1)};
    }
  }

  /// Elements k and core - k of the core's input, for k up to core / 2. For k = 0, the second means nothing.
  template <class In>
  DTFFT_INLINE void input_pair(const In& in, int k, Value& first, Value& second) const {
    read_pair(in, k, first, second);
    make_pair(k, first, second);
  }

  // The same in two parts, of which the first only reads.

  template <class In>
  DTFFT_INLINE void read_pair(const In& in, int k, Value& first, Value& second) const {
    first = stored_mode(in, k);
    second = stored_mode(in, core() - k);
  }

  DTFFT_INLINE void make_pair(int k, Value& first, Value& second) const {
    const Value low = mode(first, k);
    const Value high = mode(second, core() - k).conjugate();
    const Value even = low + high;
    const Value odd = (high - low).times(halves[k].conjugate()).times_minus_i();
    first = (even + odd).swapped();
    second = (even - odd).conjugate().swapped();
  }

  /// Takes element k of the core's output, unless pairs_output().
  template <class Out>
  DTFFT_INLINE void output(const Out& out, int k, const Value& value) const {
    if constexpr (is_complex(kind)) {
      out.put_complex(k, kind == LineKind::forward ? value : value.swapped());
    } else if constexpr (is_type_four(kind)) {
      type_four_output(out, k, value.times(shifts[core() + k]));
    } else if constexpr (!rests_on_c2r(kind)) {
      if (2 * k < n) {
        put_mode(out, k, value);
      }
    } else if constexpr (!halved) {
      put_sample(out, k, value.im);
    } else if constexpr (kind == LineKind::c2r || kind == LineKind::hc2r) {
      out.put_pair(k, value.swapped());
    } else {
      put_sample(out, 2 * k, value.im);
      put_sample(out, 2 * k + 1, value.re);
    }
  }

  /// Takes elements k and core - k of the core's output, for k up to core / 2. For k = 0, both are element 0.
  template <class Out>
  DTFFT_INLINE void output_pair(const Out& out, int k, const Value& first, const Value& second) const {
    const Value even = (first + second.conjugate()).scaled(Real(0.5));
    const Value odd = (first - second.conjugate()).times(halves[k]).times_minus_i();
    put_mode(out, k, even.plus(Real(0.5), odd));
    if (2 * k != core()) {
      put_mode(out, core() - k, even.plus(Real(-0.5), odd).conjugate());
    }
  }

 private:
  /// A sine transform of type 2 to 4 is the cosine one with one side reversed, and alternating signs on the other.
  static constexpr bool sine = kind == LineKind::dst2 || kind == LineKind::dst3 || kind == LineKind::dst4;

  [[nodiscard]] DTFFT_INLINE int core() const { return extended_length(kind, n) / (halved ? 2 : 1); }
  [[nodiscard]] DTFFT_INLINE int reversed_if_sine(int index) const { return sine ? n - 1 - index : index; }
  [[nodiscard]] static DTFFT_INLINE Number negated_if(bool negated, const Number& value) {
    return negated ? -value : value;
  }

  // Types 2 and 3 take the even points upwards, then the odd ones downwards (Makhoul's order).
  [[nodiscard]] DTFFT_INLINE bool takes_odd_point(int j) const { return 2 * j >= n; }
  [[nodiscard]] DTFFT_INLINE int point_at(int j) const { return takes_odd_point(j) ? 2 * (n - j) - 1 : 2 * j; }

  /// Point j of the real data that is Fourier transformed.
  template <class In>
  [[nodiscard]] DTFFT_INLINE Number sample(const In& in, int j) const {
    if constexpr (kind == LineKind::dct1) {
      return in.real(j < n ? j : 2 * (n - 1) - j);
    } else if constexpr (kind == LineKind::dst1) {
      return j == 0 || j == n + 1 ? Number{} : negated_if(j > n, in.real(j > n ? 2 * n + 1 - j : j - 1));
    } else if constexpr (kind == LineKind::dct2 || kind == LineKind::dst2) {
      return negated_if(sine && takes_odd_point(j), in.real(point_at(j)));
    } else {
      return in.real(j);
    }
  }

  /// Takes mode k of its half spectrum.
  template <class Out>
  DTFFT_INLINE void put_mode(const Out& out, int k, const Value& value) const {
    const bool has_mirror = k > 0 && 2 * k < extended_length(kind, n);
    if constexpr (kind == LineKind::r2c) {
      out.put_complex(k, {value.re, has_mirror ? value.im : Number{}});
    } else if constexpr (kind == LineKind::dct1) {
      out.put_real(k, value.re);
    } else if constexpr (kind == LineKind::dst1) {
      if (has_mirror) {
        out.put_real(k - 1, -value.im);
      }
    } else {
      const Value parts = kind == LineKind::r2hc ? value : value.times(shifts[k]).conjugate();
      out.put_real(reversed_if_sine(k), parts.re);
      if (has_mirror) {
        out.put_real(reversed_if_sine(n - k), parts.im);
      }
    }
  }

  /// The numbers that mode k of the half spectrum is made of, on the way back.
  template <class In>
  [[nodiscard]] DTFFT_INLINE Value stored_mode(const In& in, int k) const {
    if constexpr (kind == LineKind::c2r) {
      return in.complex(k);
    } else {
      return {in.real(reversed_if_sine(k)), in.real(reversed_if_sine(k == 0 ? 0 : n - k))};
    }
  }

  /// That mode. One that is its own mirror image is real.
  [[nodiscard]] DTFFT_INLINE Value mode(Value value, int k) const {
    if constexpr (kind == LineKind::dct3 || kind == LineKind::dst3) {
      value = Value{value.re, k == 0 ? Number{} : value.im}.times(shifts[k]).conjugate();
    }
    return {value.re, k > 0 && 2 * k < n ? value.im : Number{}};
  }

  /// Takes point j of its real data.
  template <class Out>
  DTFFT_INLINE void put_sample(const Out& out, int j, const Number& value) const {
    if constexpr (kind == LineKind::dct3 || kind == LineKind::dst3) {
      out.put_real(point_at(j), negated_if(sine && takes_odd_point(j), value));
    } else {
      out.put_real(j, value);
    }
  }

  template <class In>
  [[nodiscard]] DTFFT_INLINE Value type_four_input(const In& in, int j) const {
    if constexpr (halved) {
      return {in.real(reversed_if_sine(2 * j)), in.real(reversed_if_sine(n - 1 - 2 * j))};
    } else {
      return {negated_if(takes_odd_point(j), in.real(reversed_if_sine(point_at(j)))), Number{}};
    }
  }

  template <class Out>
  DTFFT_INLINE void type_four_output(const Out& out, int k, const Value& value) const {
    if constexpr (halved) {
      out.put_real(2 * k, value.re);
      out.put_real(n - 1 - 2 * k, negated_if(!sine, value.im));
    } else {
      out.put_real(k, negated_if(sine && k % 2 == 1, value.re));
    }
  }
};

}  // namespace dtfft::detail
