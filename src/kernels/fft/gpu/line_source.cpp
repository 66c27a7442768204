#include "kernels/fft/gpu/line_source.hpp"

#include <fmt/format.h>

#include "kernels/compile/source_constants.hpp"
#include "kernels/fft/gpu/core_steps.hpp"
#include "kernels/fft/gpu/line_launch.hpp"
#include "kernels/pointwise/program_size.hpp"
#include "kernels/pointwise/program_source.hpp"

namespace dtfft::detail {
namespace {

constexpr std::array kind_names{"forward", "backward", "r2c",  "c2r",  "r2hc", "hc2r", "dct1",
                                "dct2",    "dct3",     "dct4", "dst1", "dst2", "dst3", "dst4"};

std::string kind_text(LineKind kind) { return fmt::format("LineKind::{}", kind_names[static_cast<int>(kind)]); }

std::string method_text(CoreMethod method) {
  constexpr std::array names{"direct", "convolution", "mirrored"};
  return fmt::format("CoreMethod::{}", names[static_cast<int>(method)]);
}

/// The fields whose loads a thread of the turn kernel starts together, as far as its registers go.
int fields_at_once(const LineList& list, const LineChoice& choice) {
  constexpr int register_file = 65536;
  constexpr int spare_registers = 24;
  const int radix = choice.radices.front();
  const int registers = std::min(255, register_file / (choice.block_threads() * choice.resident)) - spare_registers;
  const int field_registers = radix * list.value_bytes() / 4 * (is_complex(list.kind) ? 2 : 3) / 2;
  const int rounds = TurnShare(choice.threads, list.core() / radix, list.input.fields).field_rounds;
  const int most = std::clamp(registers / field_registers - 1, 1, rounds);  // The arithmetic takes as much as one.
  return static_cast<int>(ceil_div(rounds, ceil_div(rounds, most)));
}

std::string program_members(const LineList& list, const LineChoice& choice, const TileLayout& layout) {
  constexpr int registers_in_flight = 48;
  const LineProgram& program = list.program.value();
  SourceConstants source;
  source.flag("transforms_before", program.transforms_before);
  source.flag("transforms_after", program.transforms_after);
  source.flag("has_complex_values", program.has_complex_values);
  source.integer("low", program.low);
  source.integer("high", program.high);
  source.integer("slots", program.slots);
  source.integer("full", program.full);
  source.integer("axis", list.axis);
  source.lookup("axis_of_digit", list.line_axes);
  source.integer("field_pitch", layout.field_pitch);
  if (list.method == LineMethod::turn) {
    source.integer("fields_at_once", fields_at_once(list, choice));
  } else {
    const Index points = ceil_div(program.slots, Index{choice.threads} * list.parts);
    const int most = std::min(program.placed.points_at_once(registers_in_flight),
                              std::max(1, registers_in_flight * 4 / (list.tiles_in_block() * list.value_bytes())));
    source.flag("is_by_field", list.method == LineMethod::by_field);
    source.integer("blocks_per_tile", blocks_per_tile(list));
    source.integer("points_at_once", ceil_div(points, ceil_div(points, most)));
  }
  return source.text() + program_source(program.placed, list.method == LineMethod::by_field);
}

}  // namespace

std::string line_spec(const LineList& list, const LineChoice& choice, Streaming streaming) {
  const TileLayout layout(list, choice);
  const TwiddleTable twiddles(list, choice);
  SourceConstants source;
  source.alias("Real", real_type(list.precision));
  source.constant("LineKind", "kind", kind_text(list.kind));
  source.constant("LineKind", "second_kind", kind_text(list.second_kind.value_or(list.kind)));
  source.integer("length", list.length);
  source.constant("CoreMethod", "core_method", method_text(core_method(list.kind, list.length, choice.radices)));
  source.integer("steps", std::ssize(choice.radices));
  source.lookup("radix", choice.radices);
  source.integer("parts", list.parts, "unsigned");
  source.flag("skips_repeats", list.program && !list.program->code().stores.empty());
  source.flag("rotates", list.whole_length > 0);
  source.integer("rotations", twiddles.rotations);
  source.integer("fourth_digit",
                 list.whole_length > 0 ? std::ranges::find(list.line_axes, 3) - list.line_axes.begin() : 0);
  source.flag("scales", list.scale != 1);
  source.integer("threads", choice.threads);
  source.integer("lines", choice.lines);
  source.integer("cluster", choice.cluster);
  source.flag("sorts_output", layout.sorts_output);
  source.integer("run_before_gap", layout.run_before_gap);
  source.integer("second_run_before_gap", layout.second_run_before_gap);
  source.integer("point_pitch", layout.point_pitch);
  source.integer("line_pitch", layout.line_pitch);
  source.integer("chirp", twiddles.chirp);
  source.integer("filter", twiddles.filter);
  source.integer("halves", twiddles.halves);
  source.integer("shifts", twiddles.shifts);
  source.integer("second_shifts", twiddles.second_shifts);
  return fmt::format("struct Spec {{\n{}{}{}}};\n", source.text(),
                     list.program ? program_members(list, choice, layout) : "", side_members(list, layout, streaming));
}

const char* tile_template(const LineList& list) {
  if (list.method == LineMethod::plain) {
    return "Tile";
  }
  return list.method == LineMethod::turn ? "TurnTile" : "FusedTile";
}

std::string line_source(const LineList& list, const LineChoice& choice) {
  const char* const fused_header = list.method == LineMethod::turn ? "turn_tile" : "fused_tile";
  return fmt::format(
      R"(#include "kernels/fft/gpu/{header}.cuh"
using namespace dtfft::detail;
{spec}extern "C" __global__ void {cluster}__launch_bounds__({threads}, {resident})
lines(const __grid_constant__ GroupArguments<Spec::Arguments, {groups}> arguments{parameter}) {{
  extern __shared__ Complex<Spec::Real> shared[];
  const unsigned number = blockIdx.x / Spec::cluster;
  {tile}<Spec>(arguments.groups[number % {groups}], {program}number / {groups}, shared).run();
}}
)",
      fmt::arg("header", list.program ? fused_header : "tile"), fmt::arg("spec", line_spec(list, choice)),
      fmt::arg("threads", choice.block_threads()), fmt::arg("resident", choice.resident),
      fmt::arg("cluster", choice.cluster > 1 ? "__cluster_dims__(Spec::cluster, 1, 1) " : ""),
      fmt::arg("groups", groups_per_launch(list)), fmt::arg("tile", tile_template(list)),
      fmt::arg("parameter", list.program ? ", const __grid_constant__ Spec::Formula::Arguments program" : ""),
      fmt::arg("program", list.program ? "program, " : ""));
}

}  // namespace dtfft::detail
