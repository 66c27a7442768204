#include "backends/fft/native_cpu/joined_pieces.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

#include "backends/fft/native_cpu/line_mover.hpp"

namespace dtfft::detail::cpu {
namespace {

// Fewer or longer pieces cost too little to be worth a table.
constexpr Index least_joined_pieces = 16;
constexpr Index longest_joined_piece = 8;

/// Appends a piece to another, if its elements go on at the same distances.
bool try_to_append(LinePiece& joined, const LinePiece& next) {
  const Index step = joined.count == 1 ? next.offset - joined.offset : joined.step;
  if (next.area != joined.area || next.stride != joined.stride || next.offset != joined.offset + joined.count * step ||
      (next.count > 1 && next.step != step)) {
    return false;
  }
  joined.step = step;
  joined.count += next.count;
  return true;
}

}  // namespace

void join_pieces(BundleSide& side, Places places) {
  const auto is_a_few_rows = [&](const LinePiece& piece) {
    return piece.count <= longest_joined_piece && lies_in_rows(piece, side.stored);
  };
  if (std::ssize(side.pieces) < least_joined_pieces || !std::ranges::all_of(side.pieces, is_a_few_rows)) {
    return;
  }
  std::vector<LinePiece> pieces = std::exchange(side.pieces, {});
  std::ranges::sort(pieces, {}, [](const LinePiece& piece) { return std::tuple(piece.area, piece.offset); });
  const Index parts = side.element.complex ? 2 : 1;
  for (LinePiece& piece : pieces) {
    const std::uint32_t* const own = places.bytes + parts * piece.first;
    piece.first = std::ssize(side.places) / parts;
    side.places.insert(side.places.end(), own, own + parts * piece.count);
    if (side.pieces.empty() || !try_to_append(side.pieces.back(), piece)) {
      side.pieces.push_back(piece);
    }
  }
}

}  // namespace dtfft::detail::cpu
