#pragma once

#include <cstring>
#include <type_traits>
#include <utility>

#include "kernels/fft/cpu/tile_kernels.hpp"

/// A kernel's lambdas must be inlined too, or their vectors would travel through memory.
#define DTFFT_KERNEL __attribute__((flatten))

namespace dtfft::detail::cpu {

/// Only a typedef keeps the attribute on a dependent type in every compiler.
template <class Real, int width>
struct VectorOf {
  typedef Real Type __attribute__((vector_size(width * sizeof(Real))));  // NOLINT(modernize-use-using)
};

template <class Real>
struct VectorOf<Real, 1> {
  using Type = Real;
};

/// The Number of a tile. An instruction set `Isa` gives `fused`, `stream`, `load_part` and `store_part` for its
/// vectors.
template <class Isa, class RealType, int lanes>
struct Lanes {
  using Real = RealType;
  using Vector = typename VectorOf<Real, lanes>::Type;
  static constexpr int width = lanes;

  Vector vector;

  Lanes() = default;

  // GCC would copy the whole structure, 16 bytes at a time and through memory.
  DTFFT_INLINE Lanes(const Lanes& other) : vector(other.vector) {}  // NOLINT(modernize-use-equals-default)
  // NOLINTNEXTLINE(modernize-use-equals-default,bugprone-unhandled-self-assignment)
  DTFFT_INLINE Lanes& operator=(const Lanes& other) {
    vector = other.vector;
    return *this;
  }

  /// From a vector, or from a constant for all lanes. Subtracting zero changes nothing, not even the sign of a zero.
  template <class Value>
  DTFFT_INLINE Lanes(Value value) : vector(value - Vector{}) {}

  friend DTFFT_INLINE Lanes operator+(const Lanes& a, const Lanes& b) { return a.vector + b.vector; }
  friend DTFFT_INLINE Lanes operator-(const Lanes& a, const Lanes& b) { return a.vector - b.vector; }
  friend DTFFT_INLINE Lanes operator*(const Lanes& a, const Lanes& b) { return a.vector * b.vector; }
  friend DTFFT_INLINE Lanes operator-(const Lanes& a) { return -a.vector; }

  static DTFFT_INLINE Lanes load(const Real* from) {
    Vector loaded;
    std::memcpy(&loaded, from, sizeof loaded);
    return loaded;
  }

  DTFFT_INLINE void store(Real* to) const { std::memcpy(to, &vector, sizeof vector); }

  DTFFT_INLINE void store(Real* to, bool stream) const {
    if constexpr (lanes > 1) {
      if (stream) {
        Isa::stream(to, vector);
        return;
      }
    }
    store(to);
  }

  // These touch only the memory of the lanes from `first` to before `end`, of those that exist. The others load zero.

  static DTFFT_INLINE Lanes load_part(const Real* from, int first, int end) {
    if constexpr (lanes > 1) {
      return Isa::load_part(from, mask(first, end));
    } else {
      return mask(first, end) == 0 ? 0 : *from;
    }
  }

  DTFFT_INLINE void store_part(Real* to, int first, int end) const {
    if constexpr (lanes > 1) {
      Isa::store_part(to, vector, mask(first, end));
    } else if (mask(first, end) != 0) {
      store(to);
    }
  }

  /// Takes two vectors of complex numbers apart.
  static DTFFT_INLINE Complex<Lanes> split(const Lanes& low, const Lanes& high) {
    return {shuffle<Unzip<1, 0>>(low, high), shuffle<Unzip<1, 1>>(low, high)};
  }

  /// The lower or the upper half of the lanes, as complex numbers.
  template <int half>
  static DTFFT_INLINE Lanes joined(const Complex<Lanes>& value) {
    return shuffle<Zip<lanes, half>>(value.re, value.im);
  }

  /// First within each 16 bytes, and then by whole 16 bytes: either is one instruction on every processor.
  static DTFFT_INLINE void transpose(Lanes (&square)[lanes]) {
    DTFFT_UNROLL
    for (int round = 1; round < short_lanes && lanes > 1; round *= 2) {
      Lanes next[lanes];
      DTFFT_UNROLL
      for (int i = 0; i < lanes / 2; ++i) {
        const int source = i / (short_lanes / 2) * short_lanes + i % (short_lanes / 2);
        next[2 * i] = shuffle<Zip<short_lanes, 0>>(square[source], square[source + short_lanes / 2]);
        next[2 * i + 1] = shuffle<Zip<short_lanes, 1>>(square[source], square[source + short_lanes / 2]);
      }
      assign(square, next);
    }
    DTFFT_UNROLL
    for (int round = short_lanes; round < lanes; round *= 2) {
      Lanes next[lanes];
      DTFFT_UNROLL
      for (int i = 0; i < lanes / 2; ++i) {
        const int source = i / short_lanes * 2 * short_lanes + i % short_lanes;
        next[i] = shuffle<Unzip<short_lanes, 0>>(square[source], square[source + short_lanes]);
        next[i + lanes / 2] = shuffle<Unzip<short_lanes, 1>>(square[source], square[source + short_lanes]);
      }
      assign(square, next);
    }
  }

 private:
  static constexpr int short_lanes = 16 / sizeof(Real);

  /// Within each `group` of lanes, one half of those of two vectors in turns.
  template <int group, int half>
  struct Zip {
    static constexpr int source(int i) { return i % 2 * lanes + i / group * group + half * group / 2 + i % group / 2; }
    static constexpr int which = half;
  };

  /// The even or the odd runs of `run` lanes, of one vector and then of another.
  template <int run, int odd>
  struct Unzip {
    static constexpr int source(int i) { return (i / run * 2 + odd) * run + i % run; }
    static constexpr int which = odd;
  };

  template <class Pattern, int... i>
  static DTFFT_INLINE Lanes shuffle(const Lanes& a, const Lanes& b, std::integer_sequence<int, i...> /*lanes*/) {
    return __builtin_shufflevector(a.vector, b.vector, std::integral_constant<int, Pattern::source(i)>::value...);
  }

  template <class Pattern>
  static DTFFT_INLINE Lanes shuffle(const Lanes& a, const Lanes& b) {
    if constexpr (lanes == 1) {
      return Pattern::which == 0 ? a : b;
    } else {
      return shuffle<Pattern>(a, b, std::make_integer_sequence<int, lanes>{});
    }
  }

  static DTFFT_INLINE void assign(Lanes (&to)[lanes], const Lanes (&from)[lanes]) {
    DTFFT_UNROLL
    for (int i = 0; i < lanes; ++i) {
      to[i] = from[i];
    }
  }

  static DTFFT_INLINE unsigned lanes_below(int end) {
    const int at_most_all = end > lanes ? lanes : end;
    return (1U << (end < 0 ? 0 : at_most_all)) - 1;
  }
  static DTFFT_INLINE unsigned mask(int first, int end) { return lanes_below(end) & ~lanes_below(first); }
};

/// TileLines, as a kernel reads and writes them.
template <class Number>
struct Tile {
  std::byte* start;
  Places places;

  DTFFT_INLINE explicit Tile(const TileLines& lines) : start(lines.start), places(lines.places) {}

  [[nodiscard]] DTFFT_INLINE std::byte* address(Index real) const {
    return start + (Number::width == 1 ? (real ^ places.swap) * sizeof(Number) : places.bytes[real]);
  }

  DTFFT_INLINE Number& operator[](Index real) const { return *reinterpret_cast<Number*>(address(real)); }

  [[nodiscard]] DTFFT_INLINE Complex<Number> complex(Index i) const { return {(*this)[2 * i], (*this)[2 * i + 1]}; }

  DTFFT_INLINE void put_complex(Index i, const Complex<Number>& value) const {
    (*this)[2 * i] = value.re;
    (*this)[2 * i + 1] = value.im;
  }
};

/// What is stored for a value. Adding zero makes every zero positive: its sign could tell whether a line of zeros was
/// transformed or skipped.
template <class Number>
DTFFT_INLINE Number finished(const Number& value, const Number& scale) {
  return Arithmetic<Number>::fused(value, scale, Number{});
}

/// A kernel's share of a Lookahead: call step() after each `elements` complex elements of its work.
template <class Number>
class Prefetcher {
 public:
  DTFFT_INLINE Prefetcher(Lookahead& state, Index elements)
      : state_(state), earned_(state.rate * elements), credit_(state.credit) {}
  Prefetcher(const Prefetcher&) = delete;
  Prefetcher& operator=(const Prefetcher&) = delete;
  DTFFT_INLINE ~Prefetcher() { state_.credit = credit_; }

  DTFFT_INLINE void step() {
    for (credit_ += earned_; credit_ > 0; credit_ -= Lookahead::burst_price) {
      if (state_.at >= state_.row_end && !next_row()) {
        earned_ = credit_ = state_.rate = 0;
        return;
      }
      if (state_.left.purpose == Prefetch::to_read) {
        burst<0, 2>(state_.at);  // The tile needs the level 1 cache for itself.
      } else if (state_.left.purpose == Prefetch::to_write) {
        burst<1, 3>(state_.at);
      } else {
        __builtin_prefetch(reinterpret_cast<const void*>(state_.at), 1);
      }
      state_.at += Lookahead::burst_bytes;
    }
  }

 private:
  template <int to_write, int locality>
  static DTFFT_INLINE void burst(std::uintptr_t at) {
    DTFFT_UNROLL
    for (Index bytes = 0; bytes < Lookahead::burst_bytes; bytes += cache_line_bytes) {
      __builtin_prefetch(reinterpret_cast<const void*>(at + bytes), to_write, locality);
    }
  }

  DTFFT_INLINE bool next_row() {
    PrefetchRows& left = state_.left;
    if (--left.rows > 0) {
      left.first += left.stride;
    } else if (state_.next != state_.end) {
      left = *state_.next++;
    } else {
      return false;
    }
    state_.at = left.first / cache_line_bytes * cache_line_bytes;
    state_.row_end = left.first + left.bytes;
    return true;
  }

  Lookahead& state_;
  Index earned_;
  Index credit_;
};

}  // namespace dtfft::detail::cpu

template <class Isa, class RealType, int lanes>
struct dtfft::detail::Arithmetic<dtfft::detail::cpu::Lanes<Isa, RealType, lanes>> {
  using Real = RealType;
  using Number = cpu::Lanes<Isa, Real, lanes>;

  static DTFFT_INLINE Number fused(const Number& a, const Number& b, const Number& c) {
    return Isa::fused(a.vector, b.vector, c.vector);
  }
};
