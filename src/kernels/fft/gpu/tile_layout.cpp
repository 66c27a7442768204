#include "kernels/fft/gpu/tile_layout.hpp"

namespace dtfft::detail {
namespace {

/// Whether the rules of a kind write the points of a real line other than one after another.
bool permutes_output(LineKind kind) { return kind == LineKind::dct3 || kind == LineKind::dst3 || is_type_four(kind); }

}  // namespace

TileLayout::TileLayout(const LineList& list, const LineChoice& choice)
    : input_follows_points(list.input.points_are_nearest), output_follows_points(list.output.points_are_nearest) {
  const LineKind last = list.second_kind.value_or(list.kind);
  const bool halved = is_halved(last, list.length);
  const bool splits_pairs = halved && rests_on_c2r(last) && !list.output.has_aligned_pairs;
  const bool writes_runs = output_follows_points || list.alternating_lines > 1;
  sorts_output = writes_runs && (permutes_output(last) || splits_pairs);
  turns_in_registers = list.second_kind && is_complex(list.kind) && choice.radices.size() > 1;
  if (choice.radices.size() == 1 && !sorts_output && !pairs_output(last, halved)) {
    output_follows_points = input_follows_points;  // One step has both sides.
  }

  const int slots = list.core() + (list.second_kind && list.kind == LineKind::r2c ? 1 : 0);
  const int bank_row = bank_row_bytes / list.value_bytes();
  const bool lines_interleave = !input_follows_points && !output_follows_points;
  if (choice.radices[0] % 2 == 0 && !(lines_interleave && choice.lines % bank_row == 0)) {
    run_before_gap = choice.radices[0];
  }
  const int padded = slot(0, slots - 1) + 1;
  if (lines_interleave) {
    point_pitch = choice.lines;
  } else {
    // A line's threads go on in the bank where those of the line before it stopped. Mixed sides need an odd pitch.
    const int wanted = input_follows_points && output_follows_points ? choice.threads : 1;
    line_pitch = padded + ((wanted - padded) % bank_row + bank_row) % bank_row;
  }
  shared_bytes = (slot(choice.lines - 1, slots - 1) + 1) * list.value_bytes();
}

}  // namespace dtfft::detail
