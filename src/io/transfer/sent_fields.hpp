#pragma once

#include <dtfft/hdf5.hpp>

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
DTFFT_SENT_FIELDS(NonFinite, count, first)
DTFFT_SENT_FIELDS(Variable, shape, applied, ignored)

}  // namespace dtfft::hdf5
