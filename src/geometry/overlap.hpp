#pragma once

#include "geometry/view.hpp"

namespace dtfft::detail {

/// A View of an array that begins at a known address.
struct PlacedView {
  View view;
  Element element;
  Index address = 0;
};

/// Whether two arrays have a byte in common. Their elements may interleave without that. Strides that are so irregular
/// that the search would take long count as overlapping.
bool overlap(const PlacedView& a, const PlacedView& b);

}  // namespace dtfft::detail
