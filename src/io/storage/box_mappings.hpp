#pragma once

#include <optional>

#include "io/hdf5/hyperslabs.hpp"
#include "io/hdf5/library.hpp"

// Most sources of a virtual dataset are boxes that keep their shape in it, apart from axes of length 1 and from
// interleaving with others. For those it is known where the source's chunks come to lie.
namespace dtfft::detail {

/// Two selections whose elements pair up: one in the dataset that is read, and one in the dataset that stores them.
struct Pairing {
  Handle in_whole;
  Handle in_source;
};

/// Where chunks of the source lie in the whole. Nothing if the source has none, or is reshaped or thinned out.
std::optional<ChunkGrid> placed_chunks(const Pairing& pairing, const Shape& chunk);

/// Extends `first` by `second` if both are boxes that continue each other alike in the whole and in their common
/// source.
bool join(Pairing& first, const Pairing& second);

}  // namespace dtfft::detail
