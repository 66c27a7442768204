#pragma once

#include "kernels/fft/gpu/line_list.hpp"

namespace dtfft::detail {

/// The length of the lines of the second pass.
Index shorter_factor(Index length);

/// A complex transform of lines too long for a tile, as two passes over shorter ones, by Cooley and Tukey's splitting.
/// The first pass gathers and writes to `middle`, which may be the output but not the input. The second scatters.
std::vector<LineList> split_lines(const Stage& stage, const View& middle);

/// Whether the Views of a side are regular enough for that.
bool split_lines_reach_input(const Stage& stage);
bool split_lines_reach_output(const Stage& stage);

}  // namespace dtfft::detail
