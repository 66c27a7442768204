#include "plans/schedule/formula_scheduler.hpp"

#include <algorithm>
#include <utility>

#include "geometry/formula/parser.hpp"
#include "plans/schedule/chain_scheduler.hpp"
#include "plans/schedule/memory/rounds.hpp"
#include "plans/schedule/route/formula_stages.hpp"
#include "plans/schedule/route/local_stage.hpp"
#include "support/names.hpp"

namespace dtfft::detail {
namespace {

/// It scales only once.
FormulaGraph convolution_of(const Problem& problem) {
  FormulaSetting setting = problem.formula_setting();
  setting.forward_scale = 1;
  setting.backward_scale = problem.scale(Operation::Type::convolve);
  return parse_formula(fmt::format("physical in; spectral {} m; physical out; out = backward(m * forward(in))",
                                   problem.multiplier_element().complex ? "" : "real"),
                       std::move(setting));
}

class FormulaScheduler {
 public:
  FormulaScheduler(const ScheduleInputs& inputs, const WorkspaceSaving& saving, const CallerArrays& arrays,
                   const FormulaGraph& formula, Schedule& schedule)
      : inputs_(inputs),
        saving_(saving),
        callers_(arrays),
        formula_(formula),
        phases_(phases_of(formula, saving.separately)),
        schedule_(schedule) {}

  void add_steps() {
    for (int argument = 0; argument < std::ssize(formula_.declarations); ++argument) {
      arrays_.push_back(callers_.views_of(argument).front());
    }
    for (const FormulaTemporary& temporary : phases_.temporaries) {
      arrays_.push_back(temporary.axes == all_axes ? kept_field(temporary) : View{});
    }
    for (const PhaseChain& chain : phases_.chains) {
      add(chain);
      if (chain.then_reduces) {
        schedule_.steps.push_back({"reduce", CombineTotals{}});
      }
    }
    if (std::ranges::any_of(formula_.declarations, &Declaration::is_on_host)) {
      add_numbers();
    }
  }

 private:
  View kept_field(const FormulaTemporary& field) {
    const Box box = inputs_.spaces.at(field.space).after[inputs_.ranks.rank];
    return schedule_.add_temporary(box, inputs_.spaces.order(field.space),
                                   {inputs_.problem.precision, field.is_complex});
  }

  void add_numbers() {
    schedule_.numbers = phases_.numbers;
    if (!phases_.numbers->has_results()) {
      return;
    }
    if (phases_.numbers->total_count() == 0) {
      schedule_.steps.push_back({"numbers", CombineTotals{}});
    }
    const auto last =
        std::find_if(schedule_.steps.rbegin(), schedule_.steps.rend(), std::mem_fn(&Step::is<CombineTotals>));
    last->action = CombineTotals{.is_last = true};
  }

  /// The Views of the arguments that a Phase without a Program has as its fields.
  [[nodiscard]] Views fields_of(const Phase& phase) const {
    Views fields;
    for (Index field = 0; field < std::ssize(phase.arrays); ++field) {
      for (const View& view : callers_.views_of(phase.arrays[field])) {
        fields.push_back(view.shifted({0, 0, 0, field}));
      }
    }
    return fields;
  }

  /// Adds the Stage that fills some tables, for a rank's `points`.
  void add_tables(const TableProgram& tables, const Box& points) {
    const Box line =
        Box{points.start, {1, 1, 1, 1}}.with(tables.axis, points.start[tables.axis], points.count[tables.axis]);
    const Element real{inputs_.problem.precision, false};
    for (const Program::Store& store : tables.program->stores) {
      View table = schedule_.add_temporary(line, natural_order, real);
      table.location.stride = {};
      table.location.stride[tables.axis] = 1;
      arrays_[tables.program->arrays[store.array].source] = table;
    }
    GlobalStage global = GlobalStage::idle(Decomposition(Boxes{line}));
    global.steps.append(Pointwise{tables.program});
    Stage stage = local_stage(global, {line, real, {}}, {line, real, {}}, arrays_);
    stage.name = fmt::format("tables on {}", axis_names[tables.axis]);
    ScheduleBuilder(schedule_, inputs_).add_stage(std::move(stage));
  }

  void add_tables(const PhaseChain& chain, const GlobalStages& stages) {
    for (const Phase& phase : chain.phases) {
      for (const GlobalStage& stage : stages) {
        const Box own = stage.before[inputs_.ranks.rank];
        if (stage.steps.program() != phase.program.get() || own.empty()) {
          continue;
        }
        for (const TableProgram& tables : phase.tables) {
          add_tables(tables, stage.points_in(own));
        }
      }
    }
  }

  void add(const PhaseChain& chain) {
    GlobalStages stages = formula_stages(inputs_.problem, inputs_.spaces, inputs_.context, chain);
    add_tables(chain, stages);
    Itinerary itinerary{.stages = std::move(stages),
                        .from = chain.phases.front().space,
                        .scale = chain.scale,
                        .input = fields_of(chain.phases.front()),
                        .output = fields_of(chain.phases.back()),
                        .arrays = arrays_};
    const bool has_one_field = std::ranges::all_of(chain.phases, [](const Phase& phase) { return phase.leaving <= 1; });
    if (saving_.rounds > 1 && has_one_field && !itinerary.output.empty()) {
      add_rounds(inputs_, saving_, std::move(itinerary), callers_, schedule_);
    } else {
      add_chain(inputs_, std::move(itinerary), saving_, schedule_);
    }
  }

  const ScheduleInputs& inputs_;
  const WorkspaceSaving& saving_;
  const CallerArrays& callers_;
  const FormulaGraph& formula_;
  FormulaPhases phases_;
  Schedule& schedule_;
  Views arrays_;  ///< All of the formula's, by their numbers.
};

}  // namespace

void add_formula(const ScheduleInputs& inputs, const WorkspaceSaving& saving, const CallerArrays& arrays,
                 Schedule& schedule) {
  if (inputs.task.formula) {
    FormulaScheduler(inputs, saving, arrays, *inputs.task.formula, schedule).add_steps();
  } else {
    FormulaScheduler(inputs, saving, arrays, convolution_of(inputs.problem), schedule).add_steps();
  }
}

}  // namespace dtfft::detail
