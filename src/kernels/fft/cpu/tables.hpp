#pragma once

#include <complex>
#include <vector>

#include "kernels/fft/common/twiddles.hpp"
#include "runtime/memory.hpp"

namespace dtfft::detail::cpu {

/// Owns the tables that transforms read, and counts their bytes.
class Tables {
 public:
  /// A table for the caller to fill.
  template <class T>
  T* add(Index count) {
    const Index bytes = count * static_cast<Index>(sizeof(T));
    bytes_ += bytes;
    return reinterpret_cast<T*>(memory_.emplace_back(allocate(Device::cpu, bytes)).get());
  }

  /// The table whose entry i is `entry(i)`.
  template <class T, class Entry>
  const T* add(Index count, Entry entry) {
    T* const table = add<T>(count);
    for (Index i = 0; i < count; ++i) {
      table[i] = static_cast<T>(entry(i));
    }
    return table;
  }

  /// The same for complex numbers, rounded to a precision.
  template <class Entry>
  const void* add_complex(Precision precision, Index count, Entry entry) {
    if (precision == Precision::float32) {
      return add<std::complex<float>>(count, entry);
    }
    return add<std::complex<double>>(count, entry);
  }

  [[nodiscard]] Index bytes() const { return bytes_; }

 private:
  std::vector<Memory> memory_;
  Index bytes_ = 0;
};

/// exp(-2πi k / n) for k below n. It is the product of two that are stored, since a sine takes ten times as long.
class RootsOfUnity {
 public:
  explicit RootsOfUnity(Index n) {
    while (Index{1} << 2 * bits_ < n) {
      ++bits_;
    }
    for (Index k = 0; k < Index{1} << bits_; ++k) {
      fine_.push_back(root_of_unity(k, n));
      coarse_.push_back(root_of_unity(k << bits_, n));
    }
  }

  std::complex<long double> operator()(Index k) const {
    const std::complex<long double>& a = coarse_[k >> bits_];
    const std::complex<long double>& b = fine_[k & ((Index{1} << bits_) - 1)];
    return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
  }

 private:
  int bits_ = 0;
  Twiddles fine_;
  Twiddles coarse_;
};

}  // namespace dtfft::detail::cpu
