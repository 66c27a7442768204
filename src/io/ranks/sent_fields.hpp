#pragma once

#include <dtfft/hdf5.hpp>

#include "io/hdf5/hyperslabs.hpp"
#include "io/netcdf/unpacking.hpp"
#include "io/storage/storage.hpp"

// The structures that rank 0 finds in a file, and sends to the others.

/// Lets broadcast.hpp send a structure. It names every field in order, and does not compile if it misses one.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define DTFFT_SENT_FIELDS(Type, ...)                \
  template <class Visit>                            \
  void visit_fields(Type& structure, Visit visit) { \
    auto& [__VA_ARGS__] = structure;                \
    visit(__VA_ARGS__);                             \
  }
// NOLINTEND(bugprone-macro-parentheses)

namespace dtfft::hdf5 {

DTFFT_SENT_FIELDS(Dataset, path, shape, element, bits, type, is_broken_link)
DTFFT_SENT_FIELDS(Variable, shape, applied, ignored, has_complex_axis)

}  // namespace dtfft::hdf5

namespace dtfft::detail {

DTFFT_SENT_FIELDS(Hyperslab, start, count)
DTFFT_SENT_FIELDS(ChunkGrid, box, origin, period, reach, divisible)
DTFFT_SENT_FIELDS(Source, file, dataset, version)
DTFFT_SENT_FIELDS(DatasetPart, bounds, in_whole, source, in_source, fill)
DTFFT_SENT_FIELDS(Storage, parts, chunks, raw_files)
DTFFT_SENT_FIELDS(Unpacking, unwritten, wrap, missing, lowest_valid, highest_valid, scale, offset, single_product,
                  single_sum, exceeds_double, parts)

}  // namespace dtfft::detail
