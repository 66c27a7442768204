#pragma once

#include <cstddef>

#include "io/hdf5/hyperslabs.hpp"

namespace dtfft::detail {

/// A hyperslab, and how it lies in memory.
struct Patch {
  Hyperslab slab;
  Shape stride;                 ///< In elements. May be negative.
  std::byte* origin = nullptr;  ///< The element at the hyperslab's start.
  Index element_bytes = 0;

  /// How far an element lies from the origin.
  [[nodiscard]] Index byte_offset(const Shape& point) const;
};

/// In the order of the file, without gaps.
Patch dense_patch(const Hyperslab& slab, std::byte* memory, Index element_bytes);

/// Copies the elements that two patches on the host have in common. There must be some.
void copy_common(const Patch& from, const Patch& to);

}  // namespace dtfft::detail
