#pragma once

#include <vector>

#include "geometry/schedule.hpp"

namespace dtfft::detail {

/// Whether a transform of the Stage has a slot that stands for both of the wavenumbers M/2 and -M/2.
bool splits_nyquist(const Stage& stage);

/// Stages that need no such slot, and do the same. The transform keeps both wavenumbers, in planes of new Areas. Small
/// Copies before it fill those from the slot, or Copies after it add them up there.
struct UnsplitStages {
  std::vector<Stage> before;
  Stage transform;
  std::vector<Stage> after;
};

/// The Stage has only transforms.
UnsplitStages without_split_nyquist(Stage stage, Schedule& schedule);

}  // namespace dtfft::detail
