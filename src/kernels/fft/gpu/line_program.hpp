#pragma once

#include "geometry/stage.hpp"
#include "kernels/pointwise/placed_program.hpp"

// On a GPU, a Program becomes CUDA code with its numbers as arguments, and runs in one of four ways.
//
// The turn kernel takes a Fourier transform of each field, the Program, and the mirrored transform of each result. Its
// last step in and its first step out have the same points, so one thread holds those for all fields, and runs the
// Program in registers. The last radix of its LineChoice is that step's. It takes prime factors up to 31. A convolution
// is the smallest turn.
//
// Before a transform, the line kernel calculates each field as it loads it, if that takes little code and no division
// or function. Otherwise all fields meet in shared memory, before, after or between transforms.
//
// The point kernel takes a pass of its own. It runs all `bins`, all but a convolution's product next to an axis of
// cuFFT's, and any Program whose fields do not fit shared memory. That must hold a line of each field along x, and
// along y and z a tile of each that is 64 bytes wide.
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
