#pragma once

#include <optional>
#include <span>
#include <vector>

#include "geometry/stage.hpp"
#include "kernels/fft/common/line_rules.cuh"
#include "kernels/fft/gpu/line_program.hpp"

// A line may lie in any number of blocks, such as the Inboxes of peers, and its dropped modes lie in none. Up to 32
// blocks of a line are arguments of the kernel, and more are found through a table in device memory.
namespace dtfft::detail {

/// An Operand's Box, without the ranges along an axis that no View holds: dropped modes, or padding.
std::vector<Box> kept_ranges(const Operand& operand, int axis);

/// The shape of the BlockTables through which a kernel reaches a side that lies in many blocks.
struct SideTable {
  /// Whether a table has a row for each index on an axis. If not, the transformed axis has a row for each range.
  std::array<bool, axis_count> has_rows{};
  std::array<std::optional<Index>, axis_count> common_stride{};  ///< Nothing where the blocks differ.
  std::vector<int> areas{};                                      ///< Ascending.
  int argument_areas = 0;                                        ///< The `area_count` of their TabledBlocks.
};

/// One Operand, cut along the transformed axis into ranges that no View's end divides. If a table has a row for each
/// point, only dropped modes cut it.
struct LineSide {
  Element element;              ///< As it is stored.
  std::vector<Index> cuts;      ///< The first point of each range, and then the end of the last.
  std::vector<int> segment_of;  ///< Per range, its number among those that lie in memory; -1 for dropped modes.
  int segments = 0;
  int fields = 1;              ///< That a Program takes or makes at each point. A side without any has no segments.
  int segments_per_field = 0;  ///< 0 if those fields share their segments, and lie one stride apart.
  bool has_zeros = false;
  bool is_contiguous = true;         ///< Whether the points of a line are adjacent.
  bool has_aligned_pairs = true;     ///< Whether two real points can move as one complex number.
  bool points_are_nearest = true;    ///< Whether a point is nearer to the next one of its line than to another line.
  std::optional<SideTable> table{};  ///< Without one, its segments are arguments of the kernel.

  [[nodiscard]] Index argument_bytes() const;
};

/// Lines that one launch takes: a Box of them that no View's end divides, unless a table has rows there.
struct LineGroup {
  Box box;
  Views segments;                 ///< Of the input and the output, each one's View for point 0 of the first line.
  std::array<Views, 2> blocks{};  ///< Of each side that has a table, all that these lines lie in.
};

/// How a kernel may be told where its lines lie.
enum class Addressing {
  lists_or_tables,
  lists,  ///< As in release 2, by which grids are ranked: up to 192 segments on a side, in arguments of any size.
};

/// The lines of a Stage that transforms one axis, or goes there and back along it, as its kernel sees them.
struct LineList {
  /// Nothing if the Operands' Views are too irregular for the kernel.
  static std::optional<LineList> of(const Stage& stage, Addressing addressing = Addressing::lists_or_tables);

  /// The same for Stages that differ only in their Views. One kernel takes them in turn.
  static std::optional<LineList> of_all(std::span<const Stage> stages,
                                        Addressing addressing = Addressing::lists_or_tables);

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

  /// The points that a group has on one side.
  [[nodiscard]] Box points_in(const LineGroup& group, const LineSide& side) const;

  /// Of a launch that takes so many groups.
  [[nodiscard]] Index argument_bytes(Index group_count = 1) const;
};

}  // namespace dtfft::detail
