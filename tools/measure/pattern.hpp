#pragma once

#include <array>
#include <complex>
#include <dtfft/layout.hpp>
#include <dtfft/types.hpp>
#include <vector>

namespace dtfft::cli {

using Factors = std::array<std::vector<std::complex<double>>, 3>;

/// Known values for a buffer. Field b of the batch holds (b + 1) × scale × factors[0][x] × factors[1][y] ×
/// factors[2][z], or the real part of that. Being a product, it is written and compared at the speed of memory.
struct Pattern {
  Layout layout;
  Index batch = 1;
  bool complex = true;
  Precision precision = Precision::float64;
  Factors factors;
  double scale = 1;
  bool interleaves = false;  ///< Each field begins one element after the last, and `layout.size` holds them all.

  [[nodiscard]] Index element_bytes() const {
    return Index{complex ? 2 : 1} * (precision == Precision::float32 ? 4 : 8);
  }

  /// The elements from one field of the batch to the next.
  [[nodiscard]] Index field_stride() const { return interleaves ? 1 : layout.size; }

  /// The bytes of one field of the batch.
  [[nodiscard]] Index field_bytes() const { return layout.size * element_bytes(); }
  [[nodiscard]] Index bytes() const { return field_bytes() * (interleaves ? 1 : batch); }
};

/// Sums of squares over this rank's elements.
struct Deviation {
  double difference = 0;
  double expected = 0;
};

/// How Patterns reach a buffer.
struct Inspector {
  void (*write)(const Pattern& pattern, void* field);
  Deviation (*compare)(const Pattern& pattern, const void* field);
};

/// Works on the host; a GPU's fields are copied there and back.
Inspector host_inspector(Device device);

}  // namespace dtfft::cli
