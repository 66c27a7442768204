#pragma once

#include "geometry/stage.hpp"
#include "kernels/fft/cpu/tile_transform.hpp"

namespace dtfft::detail::cpu {

/// Makes one line of the same line of all fields, where those interleave along a transformed axis. Such a line is
/// contiguous, so it moves as fast as any, and only its TileTransform knows the fields in it.
struct FieldFold {
  /// With one field, and so without effect, unless the Stage gains by it.
  static FieldFold of(const Stage& stage);

  int axis = 0;
  LineFields fields{};

  /// The same Stage on one field, whose axis has the points of all.
  [[nodiscard]] Stage applied_to(Stage stage) const;

  [[nodiscard]] LineFields fields_along(int other) const { return other == axis ? fields : LineFields{}; }
};

}  // namespace dtfft::detail::cpu
