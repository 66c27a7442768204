#pragma once

#include "backends/fft/engine.hpp"

// The cost of a length on the CPU counts the steps and the butterflies of its radices, and that of a Program counts its
// instructions.
namespace dtfft::detail {

/// What the parts of a transform cost for each complex element, in operations at a CPU's typical rate.
struct CpuCostWeights {
  double step = 0;             ///< A pass over a tile: one radix, or a product with a table.
  double instruction = 0;      ///< Of an unrolled butterfly.
  double looped_radix = 0;     ///< Of a radix that is too large to be unrolled, for each of its points.
  double ragged_lines = 0;     ///< The output's lines end within a cache line.
  double misaligned_rows = 0;  ///< The rows that are gathered along z begin within one.
};

/// As `advisor_regret cpu 1 | advisor_fit cpu` prints them on a Xeon.
constexpr CpuCostWeights fitted_cpu_weights{
    .step = 1.79,
    .instruction = 0.844,
    .looped_radix = 0.957,
    .ragged_lines = 8.17,
    .misaligned_rows = 6.45,
};

StageCost native_cpu_cost(const EngineContext& context, const Stage& stage,
                          const CpuCostWeights& weights = fitted_cpu_weights);

}  // namespace dtfft::detail
