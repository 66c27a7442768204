#pragma once

#include "backends/fft/native_cpu/bundles.hpp"
#include "kernels/fft/cpu/tile_kernels.hpp"

namespace dtfft::detail::cpu {

/// Rounds leave a line in hundreds of pieces, each of which would cost more to find than to load. This joins those that
/// follow each other in memory, though not in the line, and gives the side its own order of a tile's `places`.
void join_pieces(BundleSide& side, Places places);

}  // namespace dtfft::detail::cpu
