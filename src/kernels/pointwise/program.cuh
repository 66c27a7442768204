#pragma once

#include "kernels/fft/gpu/intrinsics.cuh"
#include "kernels/pointwise/program_arguments.cuh"

// What the code of a formula's Program builds on. program_source.cpp writes that code, as the struct `Formula`.
namespace dtfft::detail {

/// A point, counted on each axis from the first of its launch.
struct Site {
  unsigned index[4];
};

/// What is known of an array at compile time. `axes` has a bit for each axis along which it can change.
template <class Real, bool is_complex, int number, int strides, unsigned axes>
struct ProgramArray {
  using Pair = typename Words<Real>::Pair;

  template <class Arguments>
  static DTFFT_INLINE Complex<Real> read(const Arguments& arguments, const Site& site) {
    if constexpr (is_complex) {
      const Pair pair = *at<Pair>(arguments, site);
      return {pair.x, pair.y};
    } else {
      return {*at<Real>(arguments, site), 0};
    }
  }

  template <class Arguments>
  static DTFFT_INLINE void write(const Arguments& arguments, const Site& site, const Complex<Real>& value) {
    if constexpr (is_complex) {
      *at<Pair>(arguments, site) = Pair{value.re, value.im};
    } else {
      *at<Real>(arguments, site) = value.re;
    }
  }

 private:
  template <class Word, class Arguments>
  static DTFFT_INLINE Word* at(const Arguments& arguments, const Site& site) {
    long long offset = 0;
    DTFFT_UNROLL
    for (int axis = 0; axis < 4; ++axis) {
      offset += (axes >> axis & 1) != 0 ? site.index[axis] * arguments.strides[strides][axis] : 0;
    }
    return static_cast<Word*>(__cvta_global_to_generic(arguments.addresses[number] + offset));
  }
};

template <class Real>
DTFFT_INLINE Real coordinate(long long index, long long last_positive, long long period) {
  return static_cast<Real>(index > last_positive ? index - period : index);
}

template <class Real>
DTFFT_INLINE Real min_or_nan(Real a, Real b) {
  return a < b || a != a ? a : b;
}

template <class Real>
DTFFT_INLINE Real max_or_nan(Real a, Real b) {
  return a > b || a != a ? a : b;
}

/// The cosine and the sine, for little more than one of them.
template <class Real>
DTFFT_INLINE Complex<Real> on_unit_circle(Real angle) {
  Complex<Real> point;
  if constexpr (sizeof(Real) == sizeof(float)) {
    sincosf(angle, &point.im, &point.re);
  } else {
    sincos(angle, &point.im, &point.re);
  }
  return point;
}

/// One of a Program's reductions.
struct Reduction {
  enum class Kind { sum, maximum, bins };

  Kind kind;
  int first;  ///< Its place among the totals.
  int count;
  int first_bin;  ///< Its place among the Program's bins.
};

/// What a thread has added to the totals of geometry/formula/totals.hpp. All threads of a block make one and finish it.
///
/// The bins lie in shared memory, in `bin_copies` copies so that a warp's threads seldom meet. With none, they are
/// added to in global memory.
template <class Formula, int block_threads, int bin_copies = 0>
class ThreadTotals {
 public:
  DTFFT_INLINE ThreadTotals(const ProgramBox& box, double* shared_bins) : totals_(box.totals), bins_(shared_bins) {
    DTFFT_UNROLL
    for (int i = 0; i < Formula::reductions; ++i) {
      own_[i] = Formula::reduction(i).kind == Reduction::Kind::maximum ? __longlong_as_double(minus_infinity) : 0;
    }
    if constexpr (Formula::bins * bin_copies > 0) {
      for (int word = threadIdx.x; word < Formula::bins * bin_copies; word += block_threads) {
        bins_[word] = 0;
      }
      __syncthreads();
    }
  }

  DTFFT_INLINE void add(const typename Formula::Values& values) {
    DTFFT_UNROLL
    for (int i = 0; i < Formula::reductions; ++i) {
      const Reduction reduction = Formula::reduction(i);
      if (reduction.kind != Reduction::Kind::bins) {
        own_[i] = combined(reduction, own_[i], values.reduced[i]);
      } else if (values.bins[i] >= 0 && values.bins[i] < reduction.count) {
        add_to_bin(reduction, static_cast<int>(values.bins[i]), values.reduced[i]);
      }
    }
  }

  /// `words` is shared memory with one for each thread. What it holds is no longer needed once all are here.
  DTFFT_INLINE void finish(double* words) const {
    DTFFT_UNROLL
    for (int i = 0; i < Formula::reductions; ++i) {
      __syncthreads();
      const Reduction reduction = Formula::reduction(i);
      if (reduction.kind != Reduction::Kind::bins) {
        finish_number(reduction, own_[i], words);
      } else if constexpr (bin_copies > 0) {
        finish_bins(reduction);
      }
    }
  }

 private:
  static constexpr unsigned long long sign_bit = 1ULL << 63;
  static constexpr long long minus_infinity = -(1LL << 52);
  static constexpr int gatherers = block_threads < 16 ? block_threads : 16;

  static DTFFT_INLINE double combined(const Reduction& reduction, double a, double b) {
    return reduction.kind == Reduction::Kind::maximum ? max_or_nan(a, b) : a + b;
  }

  static DTFFT_INLINE unsigned long long maximum_key(double value) {
    const auto bits = static_cast<unsigned long long>(__double_as_longlong(value));
    if (value != value) {
      return ~0ULL;
    }
    return (bits & sign_bit) != 0 ? ~bits : bits | sign_bit;
  }

  DTFFT_INLINE void add_to_total(int total, double value) const {
    add_atomically(reinterpret_cast<double*>(totals_ + total), value);
  }

  DTFFT_INLINE void add_to_bin(const Reduction& reduction, int bin, double value) const {
    if constexpr (bin_copies > 0) {
      add_atomically(bins_ + (reduction.first_bin + bin) * bin_copies + threadIdx.x % bin_copies, value);
    } else {
      add_to_total(reduction.first + bin, value);
    }
  }

  DTFFT_INLINE void finish_number(const Reduction& reduction, double value, double* words) const {
    words[threadIdx.x] = value;
    __syncthreads();
    if (threadIdx.x < gatherers) {
      for (int word = threadIdx.x + gatherers; word < block_threads; word += gatherers) {
        value = combined(reduction, value, words[word]);
      }
      words[threadIdx.x] = value;
    }
    __syncthreads();
    if (threadIdx.x != 0) {
      return;
    }
    for (int word = 1; word < gatherers; ++word) {
      value = combined(reduction, value, words[word]);
    }
    if (reduction.kind == Reduction::Kind::maximum) {
      atomicMax(totals_ + reduction.first, maximum_key(value));
    } else {
      add_to_total(reduction.first, value);
    }
  }

  DTFFT_INLINE void finish_bins(const Reduction& reduction) const {
    for (int bin = threadIdx.x; bin < reduction.count; bin += block_threads) {
      double sum = 0;
      for (int copy = 0; copy < bin_copies; ++copy) {  // Each thread begins in a bank of its own.
        sum += bins_[(reduction.first_bin + bin) * bin_copies + (copy + bin) % bin_copies];
      }
      if (sum != 0) {
        add_to_total(reduction.first + bin, sum);
      }
    }
  }

  unsigned long long* totals_;
  double* bins_;
  double own_[Formula::reductions + 1];
};

}  // namespace dtfft::detail
