#pragma once

#include <optional>
#include <vector>

#include "geometry/schedule.hpp"

namespace dtfft::detail {

/// Only a call tells where the fields of a list lie, so a Stage has a View for each. This is the same Stage for a call
/// in which each field begins one element after the last. They are then one batch, whose stride is 1.
struct InterleavedStage {
  /// Nothing unless the Stage takes several fields whose Layout has room for that.
  static std::optional<InterleavedStage> of(const Stage& stage, const Schedule& schedule);

  /// The Areas of the fields that one View now stands for.
  struct Fields {
    int first_area;
    int count;
    Index element_bytes;
  };

  Stage batch;
  std::vector<Fields> fields{};

  /// Whether the fields of a call do lie in that way.
  [[nodiscard]] bool fits(Addresses areas) const;
};

}  // namespace dtfft::detail
