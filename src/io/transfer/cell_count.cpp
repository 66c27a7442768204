#include "io/transfer/cell_count.hpp"

#include <algorithm>
#include <cmath>

namespace dtfft::detail {
namespace {

template <class Real>
void count_non_finite(CellCount& counted, const Hyperslab& block, const std::byte* bytes, Index parts) {
  const auto* values = reinterpret_cast<const Real*>(bytes);
  Index count = 0;
  Index first = 0;
  for (Index i = 0, end = volume(block.count); i < end; ++i) {
    if (!std::isfinite(values[i * parts]) || !std::isfinite(values[i * parts + parts - 1])) {
      first = count == 0 ? i : first;
      ++count;
    }
  }
  counted.add(block, count, first);
}

}  // namespace

void CellCount::add(const Hyperslab& block, Index count, Index first) {
  if (count == 0) {
    return;
  }
  const Shape point = point_at(first, block.count);
  Index index = 0;
  for (std::size_t axis = 0; axis < shape_.size(); ++axis) {
    index = index * shape_[axis] + block.start[axis] + point[axis];
  }
  count_ += count;
  first_ = std::min(first_, index);
}

void CellCount::add_non_finite(const Hyperslab& block, const std::byte* values, Element element) {
  const auto scan = element.precision == Precision::float32 ? count_non_finite<float> : count_non_finite<double>;
  scan(*this, block, values, element.complex ? 2 : 1);
}

hdf5::NonFinite CellCount::total(const Communicator& comm) const {
  const Index count = comm.sum(count_);
  return {count, count == 0 ? Shape{} : point_at(-comm.max(-first_), shape_)};
}

}  // namespace dtfft::detail
