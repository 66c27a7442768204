#pragma once

#include <functional>
#include <span>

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

/// The memory that an array may touch.
struct Footprint {
  ByteRange addresses;
  const PlacedView* cells = nullptr;  ///< Set if the gaps between its elements may belong to other arrays.
  std::size_t number = 0;             ///< The caller's.

  // Where it lies modulo some period. These are for for_each_close_pair() alone.
  Index phase = 0;
  Index width = 0;
};

/// Visits the numbers of every two arrays that overlap, and of few others: fields that interleave do not make it
/// quadratic. It sorts `arrays`, and allocates nothing.
void for_each_close_pair(std::span<Footprint> arrays, const std::function<void(std::size_t, std::size_t)>& visit);

}  // namespace dtfft::detail
