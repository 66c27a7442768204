#pragma once

#include <compare>
#include <vector>

#include "geometry/formula/formula_graph.hpp"

namespace dtfft::detail {

/// When pointwise work is done. Within a lap, the phases alternate between the spaces, and transforms lead from each to
/// the next. A reduction's result is known from the next lap on.
struct Moment {
  int lap = 0;
  int phase = 0;  ///< An even one is physical.

  [[nodiscard]] Space space() const { return phase % 2 == 0 ? Space::physical : Space::spectral; }
  [[nodiscard]] Moment next() const { return {lap, phase + 1}; }
  [[nodiscard]] Moment previous() const { return {lap, phase - 1}; }

  friend auto operator<=>(const Moment&, const Moment&) = default;
};

/// When the transforms, reductions and stores of a formula happen. Any other value is calculated in each phase that
/// needs it, which costs less than to keep it in memory.
///
/// A transform leaves as early as it can, unless it can join a later group that arrives just in time for its first use.
/// Its result is kept in the workspace if a later phase needs it.
struct Timetable {
  /// Transforms that do not depend on each other travel together, unless each is to go `separately`, in its own lap.
  Timetable(const FormulaGraph& formula, bool separately);

  std::vector<bool> needed;       ///< By value, as are the next two.
  std::vector<Moment> moments;    ///< When a transform leaves, or a reduction is taken.
  std::vector<Moment> last_uses;  ///< A transform that is used after its arrival must be kept in memory.

  /// By result, if it is a field. It is stored only when no later phase needs what its array held before.
  std::vector<Moment> stores;
};

}  // namespace dtfft::detail
