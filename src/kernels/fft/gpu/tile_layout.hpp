#pragma once

#include "kernels/fft/gpu/line_choice.hpp"
#include "kernels/fft/gpu/line_list.hpp"

namespace dtfft::detail {

/// How the threads of a block share a tile, and where its values lie in shared memory. Lengths count complex numbers.
struct TileLayout {
  TileLayout(const LineList& list, const LineChoice& choice);

  bool input_follows_points;  ///< Whether neighbouring threads take the points of one line, and not neighbouring lines.
  bool output_follows_points;
  bool sorts_output;

  int run_before_gap = 0;         ///< 0 for no gaps.
  int second_run_before_gap = 0;  ///< The same on the way back from a convolution's spectrum.
  int point_pitch = 1;
  int line_pitch = 1;
  int field_pitch = 0;  ///< Between the tiles of a Program's fields.
  int shared_bytes = 0;

  [[nodiscard]] int slot(int line, int n, bool is_on_the_way_back = false) const {
    const int run = is_on_the_way_back ? second_run_before_gap : run_before_gap;
    return line * line_pitch + (run == 0 ? n : n + n / run) * point_pitch;
  }
};

/// Shared memory serves this many bytes at a time, one word from each bank.
constexpr int bank_row_bytes = 128;

}  // namespace dtfft::detail
