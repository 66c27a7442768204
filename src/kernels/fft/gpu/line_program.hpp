#pragma once

#include "geometry/stage.hpp"
#include "kernels/pointwise/placed_program.hpp"

namespace dtfft::detail {

/// How a kernel runs the steps of a Stage.
enum class LineMethod {
  plain,             ///< It has no Program.
  by_field,          ///< Each field that leaves a Program is calculated as its transform loads it.
  in_shared_memory,  ///< All fields lie in a tile of their own while the Program runs.
  turn,              ///< The turn kernel, which runs the Program in registers between two Fourier transforms.
};

LineMethod line_method(const StageSteps& steps);

/// The tiles that a block has in shared memory.
int tiles_in_block(LineMethod method, const Program& program);

/// The Program of a Stage that transforms one axis.
struct LineProgram {
  explicit LineProgram(const Stage& stage);

  PlacedProgram placed;
  bool transforms_before;
  bool transforms_after;
  bool has_complex_values;

  // Of the `full` points or modes of a line, it keeps the first `low` and the last `high`, in `slots` places.
  int low = 0;
  int high = 0;
  int slots = 0;
  int full = 0;

  [[nodiscard]] const Program& code() const { return *placed.program; }
  [[nodiscard]] int inputs() const { return code().inputs; }
  [[nodiscard]] int outputs() const { return static_cast<int>(code().outputs.size()); }
};

/// How the threads of a line share the `items` of a step of the turn kernel, for some fields. See Teams in
/// turn_tile.cuh.
struct TurnShare {
  TurnShare(int threads, int items, int fields);

  int rounds;
  int field_rounds;
  int teams;
};

}  // namespace dtfft::detail
