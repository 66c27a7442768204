#include "kernels/fft/gpu/tile_layout.hpp"

#include "kernels/fft/gpu/core_steps.hpp"

namespace dtfft::detail {
namespace {

/// Whether the rules of a kind write the points of a real line other than one after another.
bool permutes_output(LineKind kind) { return kind == LineKind::dct3 || kind == LineKind::dst3 || is_type_four(kind); }

/// It has one mode more than the core has elements.
bool holds_half_spectrum(const LineList& list) {
  if (list.method != LineMethod::in_shared_memory) {
    return false;
  }
  return list.kind == (list.program.value().transforms_before ? LineKind::r2c : LineKind::c2r);
}

}  // namespace

TileLayout::TileLayout(const LineList& list, const LineChoice& choice)
    : input_follows_points(list.input.points_are_nearest), output_follows_points(list.output.points_are_nearest) {
  const LineKind last = list.second_kind.value_or(list.kind);
  const bool halved = is_halved(last, list.length);
  const bool splits_pairs = halved && rests_on_c2r(last) && !list.output.has_aligned_pairs;
  const bool writes_runs = output_follows_points || list.alternating_lines > 1;
  const bool ends_with_rules = list.method != LineMethod::turn && (!list.program || list.program->transforms_after);
  sorts_output = ends_with_rules && writes_runs && (permutes_output(last) || splits_pairs);
  if (choice.radices.size() == 1 && !sorts_output && !pairs_output(last, halved)) {
    output_follows_points = input_follows_points;  // One step has both sides.
  }

  const CoreSteps core(list.kind, list.length, choice.radices, choice.cluster);
  const int slots = holds_half_spectrum(list) ? std::max(core.slots, list.core() + 1) : core.slots;
  const int bank_row = bank_row_bytes / list.value_bytes();
  const bool lines_interleave = !input_follows_points && !output_follows_points;
  const int run = list.method == LineMethod::turn ? list.core() / choice.radices[0] : core.steps[0].points;
  if (choice.cluster == 1 && !(lines_interleave && choice.lines % bank_row == 0)) {
    run_before_gap = run % 2 == 0 ? run : 0;
    second_run_before_gap =
        core.method == CoreMethod::convolution && choice.radices.back() % 2 == 0 ? choice.radices.back() : 0;
  }
  const auto end_of = [&](int line) { return std::max(slot(line, slots - 1), slot(line, slots - 1, true)) + 1; };
  const auto ending_in_bank = [&](int least, int bank) {
    return least + ((bank - least) % bank_row + bank_row) % bank_row;
  };
  const int padded = end_of(0);
  if (lines_interleave) {
    point_pitch = choice.lines;
  } else {
    // A line's threads go on in the bank where those of the line before it stopped. Mixed sides need an odd pitch.
    const int wanted = input_follows_points && output_follows_points ? choice.threads : 1;
    line_pitch = ending_in_bank(padded, wanted);
  }
  // Likewise, a team of the turn kernel goes on in the bank where the one before it stopped.
  const int tile = end_of(choice.lines - 1);
  field_pitch = list.method == LineMethod::turn ? ending_in_bank(tile, run * point_pitch) : tile;
  shared_bytes = ((list.tiles_in_block() - 1) * field_pitch + tile) * list.value_bytes();
  if (list.program && !list.program->code().reductions.empty()) {
    shared_bytes = std::max(shared_bytes, choice.block_threads() * static_cast<int>(sizeof(double)));
  }
}

}  // namespace dtfft::detail
