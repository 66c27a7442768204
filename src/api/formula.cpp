#include <dtfft/formula.hpp>

#include "geometry/formula/parser.hpp"
#include "plans/choose/paper_plan.hpp"
#include "plans/run/calls/formula_arguments.hpp"
#include "plans/run/plan_state.hpp"

namespace dtfft {

Formula::Formula(AnyPlan& plan, std::string_view text) : state_(plan.state().calls().create_formula(text)) {}

const detail::FormulaState& Formula::state() const {
  if (!state_) {
    detail::fail(ErrorCode::invalid_state, "this formula was moved from, and holds nothing.");
  }
  return *state_;
}

detail::PlanState& Formula::plan() const {
  const std::shared_ptr<detail::PlanState> plan = state().plan.lock();
  if (!plan) {
    detail::fail(ErrorCode::invalid_state,
                 "the plan of this formula has been destroyed. Keep it as long as its formulas.");
  }
  return *plan;
}

const std::vector<FormulaParameter>& Formula::parameters() const { return state().parameters; }

void Formula::run(FormulaArguments arguments) const { plan().calls().execute(state().task, arguments); }
void Formula::start(FormulaArguments arguments) const { plan().calls().start(state().task, arguments); }

std::vector<StepTime> Formula::profile(FormulaArguments arguments) const {
  return plan().calls().profile(state().task, arguments);
}

Report Formula::report() const { return plan().report(state().task); }
std::string Formula::describe() const { return plan().describe(state().task); }

std::vector<FormulaParameter> explain_parameters(const Dims& dims, Kind kind, Precision precision,
                                                 const Options& options, const Machine& machine,
                                                 std::string_view formula) {
  const Report plan = detail::forward_on_paper(dims, kind, precision, options, machine).report;
  Options on_paper = options;
  on_paper.device = plan.machine.gpu.empty() ? Device::cpu : Device::cuda;
  const detail::Problem problem(dims, kind, precision, on_paper, plan.machine.ranks, 0);
  return detail::parameters_of(problem, detail::Spaces(problem, plan.grid, 0),
                               detail::parse_formula(formula, problem.formula_setting()));
}

}  // namespace dtfft
