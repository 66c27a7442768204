#pragma once

#include <string>

#include "kernels/fft/gpu/tile_layout.hpp"

namespace dtfft::detail {

/// The side whose data is not worth keeping in L2.
enum class Streaming { none, input, output };

/// The members of a kernel's Spec that say where its lines lie in global memory: Arguments, Input and Output.
std::string side_members(const LineList& list, const TileLayout& layout, Streaming streaming);

}  // namespace dtfft::detail
