// Reads and writes the elements of a Stage by their indices: the body of the pointwise kernel, and of cuFFT's
// callbacks. `S` is generated for one Stage by pointwise_source.cpp. Indices count from the first element of its Box.
#pragma once

namespace pointwise {

template <class Int>
struct Point {
  Int at[4];
};

/// Where an element lies. `slot` numbers the entries of the table of addresses, and is negative if it lies nowhere.
template <class Int>
struct Spot {
  int slot;
  Int offset;
  bool zero;
};

template <class Complex>
struct MapRow {
  Complex weight[2];
  long long from[2];
  long long to;
};

template <class Complex>
__device__ __forceinline__ Complex times(Complex a, Complex b) {
  return {a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x};
}

/// The table never changes while a kernel runs, so stores need not make the compiler read it again.
template <class T>
__device__ __forceinline__ T* address(const void* table, int slot) {
  T* const pointer = reinterpret_cast<T*>(__ldg(static_cast<const unsigned long long*>(table) + slot));
  __builtin_assume(__isGlobal(pointer));
  return pointer;
}

template <class S>
struct Stage {
  using Real = typename S::Real;
  using Complex = typename S::Complex;
  using Int = typename S::Int;
  using P = Point<Int>;

  template <bool IsComplex>
  static __device__ __forceinline__ Complex read(const void* table, Spot<Int> spot) {
    if (spot.slot < 0 || spot.zero) {
      return {0, 0};
    }
    if constexpr (IsComplex) {
      return address<const Complex>(table, spot.slot)[spot.offset];
    } else {
      return {address<const Real>(table, spot.slot)[spot.offset], 0};
    }
  }

  static __device__ __forceinline__ Complex gather(const void* table, P p) {
    if constexpr (S::spreads && S::pair_axis >= 0) {
      p.at[S::pair_axis] *= 2;
      const Real first = read<false>(table, S::in_gather(p)).x;
      return {first, ++p.at[S::pair_axis] < S::pair_end ? read<false>(table, S::in_gather(p)).x : Real(0)};
    } else {
      return read<S::gathers_complex>(table, S::in_gather(p));
    }
  }

  /// The value that belongs at `p`. A real-to-real map takes `p` for one of its rows, and moves it to the row's target.
  static __device__ __forceinline__ Complex load(const void* table, P& p) {
    if constexpr (S::spreads || S::collects) {
      const MapRow<Complex> row = address<const MapRow<Complex>>(table, S::map_slot)[p.at[S::axis]];
      p.at[S::axis] = static_cast<Int>(row.from[0]);
      Complex sum = times(row.weight[0], gather(table, p));
      if constexpr (S::sums_two) {
        p.at[S::axis] = static_cast<Int>(row.from[1]);
        const Complex second = times(row.weight[1], gather(table, p));
        sum = {sum.x + second.x, sum.y + second.y};
      }
      p.at[S::axis] = static_cast<Int>(row.to);
      return sum;
    } else {
      Complex value = gather(table, p);
      if (S::real_length > 0 && (p.at[0] == 0 || 2 * p.at[0] == S::real_length)) {
        value.y = 0;  // cuFFT's complex-to-real may not ignore it.
      }
      return value;
    }
  }

  static __device__ __forceinline__ void scatter(const void* table, P p, Complex value) {
    const Spot<Int> spot = S::in_scatter(p);
    if (spot.slot < 0) {
      return;
    }
    if constexpr (S::multiplies) {
      const Complex factor = read<S::complex_multiplier>(table, S::in_multiplier(p));
      value = S::complex_multiplier ? times(value, factor) : Complex{value.x * factor.x, value.y * factor.x};
    }
    value = spot.zero ? Complex{0, 0} : Complex{value.x * S::scale, value.y * S::scale};
    if constexpr (S::scatters_complex) {
      address<Complex>(table, spot.slot)[spot.offset] = value;
    } else {
      address<Real>(table, spot.slot)[spot.offset] = value.x;
    }
  }

  static __device__ __forceinline__ void store(const void* table, P p, Complex value) {
    if constexpr (S::collects && S::pair_axis >= 0) {
      p.at[S::pair_axis] *= 2;
      scatter(table, p, {value.x, 0});
      if (++p.at[S::pair_axis] < S::pair_end) {
        scatter(table, p, {value.y, 0});
      }
    } else {
      scatter(table, p, value);
    }
  }

  /// A thread starts all its loads before its first store.
  static __device__ __forceinline__ void elementwise(const void* table) {
    P points[S::per_thread];
    Complex values[S::per_thread];
    const Int first = static_cast<Int>(blockIdx.x) * (S::per_thread * S::threads) + static_cast<Int>(threadIdx.x);
#pragma unroll
    for (int k = 0; k < S::per_thread; ++k) {
      if (first + k * S::threads < S::volume) {
        points[k] = S::point_out(first + k * S::threads);
        values[k] = load(table, points[k]);
      }
    }
#pragma unroll
    for (int k = 0; k < S::per_thread; ++k) {
      if (first + k * S::threads < S::volume) {
        store(table, points[k], values[k]);
      }
    }
  }
};

}  // namespace pointwise
