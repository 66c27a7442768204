#pragma once

#include <optional>
#include <vector>

#include "geometry/schedule.hpp"

namespace dtfft::detail {

constexpr Index area_alignment = 256;

/// A part of one of the caller's arrays that an operation may use for other things, until results are written there.
struct SpareBytes {
  int array;
  ByteRange bytes;
  std::optional<int> after_last_use_of{};  ///< The input that lies, or may lie, in the same memory.
};

struct SpareMemory {
  std::vector<SpareBytes> parts{};  ///< The earlier ones are filled first.
  bool holds_messages = true;       ///< Whether an Exchange may use it.
};

/// Gives each Area of the workspace its place, there or in spare memory, so that Areas in use at the same time do not
/// overlap. Sets the workspace's size.
void place_areas(Schedule& schedule, const SpareMemory& spare);

}  // namespace dtfft::detail
