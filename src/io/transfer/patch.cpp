#include "io/transfer/patch.hpp"

#include <cstring>

namespace dtfft::detail {
namespace {

template <Index bytes>
void copy_row(std::byte* to, Index to_stride, const std::byte* from, Index from_stride, Index count) {
  if (to_stride == 1 && from_stride == 1) {
    std::memcpy(to, from, count * bytes);
    return;
  }
  for (Index i = 0; i < count; ++i) {
    std::memcpy(to + i * to_stride * bytes, from + i * from_stride * bytes, bytes);
  }
}

auto row_copier(Index element_bytes) {
  switch (element_bytes) {
    case 4:
      return copy_row<4>;
    case 8:
      return copy_row<8>;
    default:
      return copy_row<16>;
  }
}

}  // namespace

Index Patch::byte_offset(const Shape& point) const {
  Index offset = 0;
  for (std::size_t axis = 0; axis < point.size(); ++axis) {
    offset += (point[axis] - slab.start[axis]) * stride[axis];
  }
  return offset * element_bytes;
}

Patch dense_patch(const Hyperslab& slab, std::byte* memory, Index element_bytes) {
  Shape stride(slab.count.size(), 1);
  for (std::size_t axis = stride.size() - 1; axis > 0; --axis) {
    stride[axis - 1] = stride[axis] * slab.count[axis];
  }
  return {slab, stride, memory, element_bytes};
}

void copy_common(const Patch& from, const Patch& to) {
  const Hyperslab common = intersection(from.slab, to.slab);
  const auto copy = row_copier(from.element_bytes);
  const Index length = common.count.back();
  const Index rows = volume(common.count) / length;
  Shape point = common.start;
  for (Index row = 0; row < rows; ++row) {
    copy(to.origin + to.byte_offset(point), to.stride.back(), from.origin + from.byte_offset(point), from.stride.back(),
         length);
    for (Index axis = std::ssize(point) - 2; axis >= 0 && ++point[axis] == common.end(axis); --axis) {
      point[axis] = common.start[axis];
    }
  }
}

}  // namespace dtfft::detail
