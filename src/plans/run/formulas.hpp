#pragma once

#include <dtfft/formula.hpp>
#include <memory>
#include <string_view>
#include <vector>

#include "plans/problem/task.hpp"

namespace dtfft::detail {

class PlanState;

/// All that is behind a Formula.
struct FormulaState {
  std::weak_ptr<PlanState> plan;
  Task task;
  std::vector<FormulaParameter> parameters;
};

/// The formulas of one plan. Each rank destroys them when it likes, so the plan frees what it has prepared for one when
/// it makes a later one.
class PlanFormulas {
 public:
  explicit PlanFormulas(PlanState& state);

  /// Reads a text and prepares it. Collective.
  std::shared_ptr<const FormulaState> create(std::string_view text);

 private:
  struct Made {
    Task task;
    std::weak_ptr<const FormulaState> state;
  };

  void forget_destroyed();

  std::shared_ptr<PlanState> plan_;  ///< It owns nothing. Formulas learn from it that the plan is gone.
  std::vector<Made> made_;
  Index count_ = 0;
};

}  // namespace dtfft::detail
