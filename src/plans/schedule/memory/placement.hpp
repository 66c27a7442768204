#pragma once

#include <span>

#include "geometry/schedule.hpp"

namespace dtfft::detail {

constexpr Index area_alignment = 256;

/// The parts of the caller's buffers that an operation may use for other things while it does not need them.
struct SpareMemory {
  ByteRange input{};
  ByteRange output{};
  bool may_alias = false;      ///< Whether the input and the output can be one buffer.
  bool holds_messages = true;  ///< Whether an Exchange may use it.
};

/// The lowest offset from `offset` on at which `bytes` are clear of some ranges, which are sorted by their starts. If
/// it is a later one, it is aligned.
Index first_gap(std::span<const ByteRange> taken, Index offset, Index bytes);

/// Gives each Area of the workspace its place, there or in spare memory, so that Areas in use at the same time do not
/// overlap. Sets the workspace's size.
void place_areas(Schedule& schedule, const SpareMemory& spare);

}  // namespace dtfft::detail
