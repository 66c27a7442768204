#pragma once

#include "backends/fft/engine.hpp"

// The cost of a length on the GPU counts the instructions of its butterflies, and asks the block optimizer how good its
// best kernel is.
namespace dtfft::detail {

/// What the parts of a line kernel cost, in passes over memory.
struct GpuCostWeights {
  double pass = 0;          ///< Of any kernel.
  double instruction = 0;   ///< Of the butterflies, for each byte of a line.
  double odd_and_real = 0;  ///< Real points that cannot move in pairs, over the bytes of one.
  double misalignment = 0;  ///< For each halving of the rows' alignment, from that of a cache line.
  double penalty = 0;  ///< For the time that the block optimizer predicts, beyond that of a kernel without penalties.
};

/// As `advisor_regret cuda 1 8 | advisor_fit h200` prints them on an H200.
constexpr GpuCostWeights fitted_gpu_weights{
    .pass = 0.554,
    .instruction = 0.0156,
    .odd_and_real = 2.01,
    .misalignment = 0.0341,
    .penalty = 0.991,
};

StageCost native_gpu_cost(const EngineContext& context, const Stage& stage,
                          const GpuCostWeights& weights = fitted_gpu_weights);

}  // namespace dtfft::detail
