#include "backends/fft/native_cpu/tiled_plane.hpp"

#include <algorithm>

namespace dtfft::detail::cpu {

TiledPlane::TiledPlane(const std::vector<Bundle>& bundles, int columns_axis, Places places, Index tile_bytes,
                       const TileKernels& kernels)
    : places_(places),
      tile_bytes_(tile_bytes),
      parts_(bundles.front().input.element.complex ? 2 : 1),
      kernels_(kernels) {
  for (const Bundle& bundle : bundles) {
    const Index first = bundle.lines.start[columns_axis];
    if (std::ranges::count(strips_, first, &Strip::first) == 0) {  // Those of other planes have the same columns.
      strips_.push_back({first, bundle.lines.count[columns_axis], tiles_});
      tiles_ += ceil_div(strips_.back().count, kernels.lanes);
    }
  }
}

std::uintptr_t TiledPlane::tile_of(std::uintptr_t plane, Index column) const {
  const Strip& strip = *std::ranges::find_if(
      strips_, [&](const Strip& other) { return column >= other.first && column < other.first + other.count; });
  return plane + (strip.tile + (column - strip.first) / kernels_.lanes) * tile_bytes_;
}

void TiledPlane::store(std::uintptr_t plane, LineRange rows, const TileGroup& from, Lookahead& ahead) const {
  TileLines tile = from.first;
  for (int row = 0; row < rows.count; row += kernels_.lanes, tile.start += from.tile_bytes) {
    for (const Strip& strip : strips_) {
      kernels_.turn({.from = tile,
                     .lanes = std::min(kernels_.lanes, rows.count - row),
                     .first = strip.first,
                     .elements = strip.count,
                     .parts = parts_,
                     .to = {reinterpret_cast<std::byte*>(plane + strip.tile * tile_bytes_), places_},
                     .tile_bytes = tile_bytes_,
                     .to_element = rows.first + row},
                    ahead);
    }
  }
}

PrefetchRows TiledPlane::memory_of_columns(std::uintptr_t plane, LineRange columns) const {
  return {tile_of(plane, columns.first), ceil_div(columns.count, kernels_.lanes) * tile_bytes_, 1, 0,
          Prefetch::to_read};
}

}  // namespace dtfft::detail::cpu
