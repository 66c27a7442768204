#pragma once

#include "kernels/fft/gpu/line_list.hpp"

namespace dtfft::detail {

/// A complex transform of lines too long for a tile, as two passes over shorter ones, by Cooley and Tukey's splitting.
/// The Stage has one View on each side. The first pass writes to `middle`, which may be the output but not the input.
std::vector<LineList> split_lines(const Stage& stage, const View& middle);

}  // namespace dtfft::detail
