#pragma once

#include <memory>
#include <vector>

#include "geometry/formula/call_numbers.hpp"
#include "geometry/formula/program.hpp"

namespace dtfft::detail {

/// Works out, along one axis, the costly values of a Phase that depend on no other.
struct TableProgram {
  int axis;
  std::shared_ptr<const Program> program;
};

/// A formula's pointwise work in one space.
struct Phase {
  Space space;

  /// Null if the fields only leave from the caller's `arrays` as they are, or arrive in them.
  std::shared_ptr<const Program> program{};
  std::vector<int> arrays{};

  std::vector<TableProgram> tables{};
  int leaving = 0;  ///< Fields.

  /// Whether it needs the Boxes that the caller has in this space.
  bool needs_callers_boxes = true;
};

/// Phases, with transforms from each to the next.
struct PhaseChain {
  std::vector<Phase> phases;
  double scale = 1;           ///< Of fields that arrive straight in the caller's arrays.
  bool then_reduces = false;  ///< Whether the ranks combine their totals after it.
};

/// An array that a formula needs beside its arguments: a field that is kept for a later Phase, or a table.
struct FormulaTemporary {
  Space space;
  bool is_complex;
  Axes axes;
};

/// A formula in the order of its work. Its arrays are numbered through the arguments and then the `temporaries`.
struct FormulaPhases {
  std::vector<PhaseChain> chains;
  std::vector<FormulaTemporary> temporaries;
  std::shared_ptr<const CallNumbers> numbers;
};

/// With `separately`, the transforms go one at a time, which can take less memory.
FormulaPhases phases_of(const FormulaGraph& formula, bool separately);

}  // namespace dtfft::detail
