#pragma once

#include <optional>
#include <vector>

#include "geometry/stage.hpp"
#include "kernels/fft/common/line_rules.cuh"
#include "kernels/fft/gpu/line_program.hpp"

namespace dtfft::detail {

/// One Operand, cut along the transformed axis into ranges that no View's end divides.
struct LineSide {
  Element element;              ///< As it is stored.
  std::vector<Index> cuts;      ///< The first point of each range, and then the end of the last.
  std::vector<int> segment_of;  ///< Per range, its number among those that lie in memory; -1 for dropped modes.
  int segments = 0;
  int fields = 1;              ///< That a Program takes or makes at each point. A side without any has no segments.
  int segments_per_field = 0;  ///< 0 if those fields share their segments, and lie one stride apart.
  bool has_zeros = false;
  bool is_contiguous = true;       ///< Whether the points of a line are adjacent.
  bool has_aligned_pairs = true;   ///< Whether two real points can move as one complex number.
  bool points_are_nearest = true;  ///< Whether a point is nearer to the next one of its line than to another line.
};

/// Lines that one launch takes: a Box of them that no View's end divides.
struct LineGroup {
  Box box;
  Views segments;  ///< Of the input and the output, each one's View for point 0 of the first line.
};

/// The lines of a Stage that transforms one axis, or goes there and back along it, as its kernel sees them.
struct LineList {
  /// Nothing if an Operand's Views cut the lines into too many ranges or groups for the kernel.
  static std::optional<LineList> of(const Stage& stage);

  int axis = 0;
  int length = 0;
  Precision precision = Precision::float64;
  LineKind kind = LineKind::forward;
  std::optional<LineKind> second_kind;  ///< What it comes back with, after a Program.
  int parts = 1;  ///< 2 for a real transform of complex data, whose real and imaginary parts are a line each.
  double scale = 1;

  /// For the first pass over split lines, their whole length N, and otherwise 0. Point k of the line with the index j
  /// on the fourth axis is then multiplied by exp(∓2πi jk / N).
  int whole_length = 0;

  LineSide input;
  LineSide output;
  LineMethod method = LineMethod::plain;
  std::optional<LineProgram> program;
  std::array<int, 3> line_axes{};  ///< The other axes, in the order in which they number the lines.
  std::vector<LineGroup> groups;

  /// So many neighbouring lines are of different fields, and their points alternate in memory on one side at least.
  int alternating_lines = 1;

  /// In the order of a LineGroup's segments.
  [[nodiscard]] std::array<const LineSide*, 2> sides() const { return {&input, &output}; }

  /// Whether the batch axis counts the fields of a Program, and not lines. It is then the last of the `line_axes`.
  [[nodiscard]] bool spans_fields() const { return program && !program->code().is_per_field(); }

  [[nodiscard]] int tiles_in_block() const { return program ? detail::tiles_in_block(method, program->code()) : 1; }

  [[nodiscard]] int core() const { return core_length(kind, length); }
  [[nodiscard]] int value_bytes() const { return Element{precision, true}.bytes(); }
  [[nodiscard]] Index lines_in(const LineGroup& group) const { return group.box.with(axis, 0, 1).volume() * parts; }
  [[nodiscard]] Index lines() const;
};

/// The limits of LineList::of(). A launch's arguments hold its segments, and a group may need a launch of its own.
constexpr int most_segments = 192;
constexpr int most_line_groups = 64;

}  // namespace dtfft::detail
