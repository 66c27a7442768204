#pragma once

#include <cstddef>
#include <limits>
#include <utility>

#include "geometry/copy.hpp"
#include "io/hdf5/hyperslabs.hpp"
#include "runtime/mpi/communicator.hpp"

namespace dtfft::detail {

/// Counts the elements of a dataset that stand out, and remembers the first.
class CellCount {
 public:
  explicit CellCount(Shape shape) : shape_(std::move(shape)) {}

  /// Adds `count` elements of a dense block, of which the first is number `first`.
  void add(const Hyperslab& block, Index count, Index first);

  /// Adds the NaNs and infinities of a dense block.
  void add_non_finite(const Hyperslab& block, const std::byte* values, Element element);

  /// Over all ranks. Collective.
  [[nodiscard]] hdf5::NonFinite total(const Communicator& comm) const;

 private:
  Shape shape_;
  Index count_ = 0;
  Index first_ = std::numeric_limits<Index>::max();
};

}  // namespace dtfft::detail
