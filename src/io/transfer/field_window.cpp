#include "io/transfer/field_window.hpp"

#include <algorithm>
#include <cstdlib>
#include <dtfft/buffer.hpp>

namespace dtfft::detail {

FieldWindow::FieldWindow(const LocalField& field, const std::vector<Hyperslab>& stretches, bool mirrored)
    : field_(field.patch), device_(field.device), mirrored_(mirrored) {
  Index largest = 0;
  for (const Hyperslab& stretch : stretches) {
    if (mirrored && overlap(stretch, field_.slab)) {
      largest = std::max(largest, span_of(intersection(stretch, field_.slab)).bytes);
    }
  }
  mirror_ = allocate(Device::cpu, largest);
}

Patch FieldWindow::fetch(const Hyperslab& stretch, bool overwrites) {
  fetched_ = {};
  if (!mirrored_ || !overlap(stretch, field_.slab)) {
    return field_;
  }
  const Hyperslab part = intersection(stretch, field_.slab);
  fetched_ = span_of(part);
  // A span goes back whole, and its gaps hold the caller's ghost cells.
  if (fetched_.has_gaps || !overwrites) {
    copy_bytes(device_, mirror_.get(), field_.origin + fetched_.first_byte, fetched_.bytes);
  }
  return {part, field_.stride, mirror_.get() + (field_.byte_offset(part.start) - fetched_.first_byte),
          field_.element_bytes};
}

void FieldWindow::put_back() const {
  if (fetched_.bytes > 0) {
    copy_bytes(device_, field_.origin + fetched_.first_byte, mirror_.get(), fetched_.bytes);
  }
}

FieldWindow::Span FieldWindow::span_of(const Hyperslab& slab) const {
  Span span{field_.byte_offset(slab.start), field_.element_bytes, false};
  for (std::size_t axis = 0; axis < slab.count.size(); ++axis) {
    const Index extent = (slab.count[axis] - 1) * field_.stride[axis] * field_.element_bytes;
    span.first_byte += std::min<Index>(extent, 0);
    span.bytes += std::abs(extent);
  }
  span.has_gaps = span.bytes > volume(slab.count) * field_.element_bytes;
  return span;
}

}  // namespace dtfft::detail
