#pragma once

#include "kernels/fft/gpu/core_steps.hpp"
#include "kernels/fft/gpu/tile_layout.hpp"

namespace dtfft::detail {

/// What the warps of a line kernel ask of global memory on one side, over the least that would move the data.
struct GlobalTraffic {
  double sectors = 0;   ///< Of 32 bytes.
  double requests = 0;  ///< One for each 128-byte cache line that a warp's access touches.
};

/// The complex numbers of a line that the counts below are for. Those of type 1 have half as many as their core.
double values_in_memory(const LineList& list);

/// About the arithmetic instructions of a step, for each of its points.
double step_instructions(const CoreSteps& core, std::size_t step);

/// What a line kernel does for a tile, found by following the addresses of its threads.
struct LineTraffic {
  LineTraffic(const LineList& list, const LineChoice& choice, int warp);

  GlobalTraffic stores;
  double bank_passes = 0;  ///< Over the banks of shared memory, for each row of banks that the tile fills.
  double arithmetic = 0;   ///< Instructions for each value, with those of idle lanes.
};

}  // namespace dtfft::detail
