#pragma once

#include "kernels/fft/cpu/radix_steps.hpp"
#include "kernels/fft/cpu/ragged_streams.hpp"
#include "kernels/fft/cpu/tile_moves.hpp"
#include "kernels/fft/cpu/tile_rules.hpp"

namespace dtfft::detail::cpu {

template <class Number>
TileKernels kernels_for() {
  TileKernels kernels{.precision = sizeof(RealOf<Number>) == 4 ? Precision::float32 : Precision::float64,
                      .lanes = Number::width,
                      .number_bytes = sizeof(Number),
                      .load_lines = TileMoves<Number>::load_lines,
                      .store_lines = TileMoves<Number>::store_lines,
                      .load_rows = TileMoves<Number>::load_rows,
                      .store_rows = TileMoves<Number>::store_rows,
                      .stream_ragged_lines = nullptr,
                      .stream_ragged_rows = nullptr,
                      .turn = nullptr,
                      .radix_step = nullptr,
                      .clear = TileRules<Number>::clear,
                      .multiply = TileRules<Number>::multiply,
                      .rules = TileRules<Number>::of};
  if constexpr (Number::width > 1) {
    kernels.stream_ragged_lines = RaggedStreams<Number>::stream_lines;
    kernels.stream_ragged_rows = RaggedStreams<Number>::stream_rows;
    kernels.turn = TileMoves<Number>::turn;
    kernels.radix_step = RadixSteps<Number>::run;
  }
  return kernels;
}

/// An instruction set's kernels on vectors of `bytes` bytes, or with 0 on a single lane.
template <class Isa, int bytes>
TileKernels kernels_of(Precision precision) {
  constexpr int floats = bytes == 0 ? 1 : bytes / 4;
  constexpr int doubles = bytes == 0 ? 1 : bytes / 8;
  return precision == Precision::float32 ? kernels_for<Lanes<Isa, float, floats>>()
                                         : kernels_for<Lanes<Isa, double, doubles>>();
}

}  // namespace dtfft::detail::cpu
