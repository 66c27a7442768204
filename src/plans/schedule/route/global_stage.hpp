#pragma once

#include <vector>

#include "geometry/decomposition.hpp"
#include "geometry/stage_steps.hpp"

namespace dtfft::detail {

class FftEngine;

/// A Stage as all ranks see it: a decomposition, and what is done while the data lies in it.
struct GlobalStage {
  Decomposition before;
  Decomposition after;
  int pencil = -1;                    ///< Its axis, if the Boxes are the grid's own pencils.
  StageSteps steps{};                 ///< Their Operands are empty, since those are each rank's own.
  const FftEngine* engine = nullptr;  ///< Null unless it transforms.

  /// Whether it takes the zero slots of its input, on all axes, for zeros, whatever they hold.
  bool ignores_zero_slots = false;

  /// One that leaves the data as it is, and so only copies.
  static GlobalStage idle(const Decomposition& boxes, int pencil = -1) { return {boxes, boxes, pencil}; }

  [[nodiscard]] bool only_copies() const { return steps.empty(); }
  [[nodiscard]] const AxisFfts& ffts() const { return steps.ffts(); }

  /// Whether the data changes ranks on its way to the next Stage.
  [[nodiscard]] bool sends_to(const GlobalStage& next) const { return after != next.before; }

  void append(const AxisFft& fft) {
    steps.append(fft);
    after = after.resized(fft.axis, fft.forward() ? fft.slots : fft.points());
  }

  /// Where its Pointwise step runs, given what a rank has before the Stage.
  [[nodiscard]] Box points_in(Box box) const {
    for (const AxisFft& fft : steps.ffts_before()) {
      box.count[fft.axis] = fft.forward() ? fft.slots : fft.points();
    }
    return steps.needs_whole(batch_axis) ? box.with(batch_axis, 0, 1) : box;
  }
};

using GlobalStages = std::vector<GlobalStage>;

}  // namespace dtfft::detail
