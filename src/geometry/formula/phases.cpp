#include "geometry/formula/phases.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "geometry/formula/program_writer.hpp"
#include "geometry/formula/timetable.hpp"

namespace dtfft::detail {
namespace {

/// The transforms, reductions and results of one Moment.
struct PhaseWork {
  std::vector<int> arriving;
  std::vector<int> leaving;
  std::vector<int> reductions;
  std::vector<FormulaGraph::Result> stores;
};

using WorkByMoment = std::map<Moment, PhaseWork>;

WorkByMoment work_by_moment(const FormulaGraph& formula, const Timetable& timetable) {
  WorkByMoment work;
  for (int value = 0; value < formula.values.size(); ++value) {
    const Moment moment = timetable.moments[value];
    if (timetable.needed[value] && is_transform(formula.values[value].op)) {
      work[moment].leaving.push_back(value);
      work[moment.next()].arriving.push_back(value);
    } else if (timetable.needed[value] && is_reduction(formula.values[value].op)) {
      work[moment].reductions.push_back(value);
    }
  }
  for (std::size_t i = 0; i < formula.results.size(); ++i) {
    if (!formula.declarations[formula.results[i].argument].is_on_host()) {
      work[timetable.stores[i]].stores.push_back(formula.results[i]);
    }
  }
  return work;
}

/// Whether a Phase reads, or else writes, an array.
bool uses_array(const Phase& phase, int source, bool reads) {
  if (!phase.program) {
    return std::ranges::count(phase.arrays, source) > 0;
  }
  return std::ranges::any_of(phase.program->arrays, [&](const Program::Array& array) {
    return array.source == source && (reads ? array.is_read : array.is_written);
  });
}

/// A part of one of a Program's fields, times a constant.
struct ScaledField {
  int field = no_value;
  int part = 0;
  double scale = 1;

  friend bool operator==(const ScaledField&, const ScaledField&) = default;
};

ScaledField as_scaled_field(const Program& program, int value) {
  const Instruction* factor = &program.instructions[value];
  double scale = 1;
  if (factor->op == Op::multiply && program.instructions[factor->operands[1]].op == Op::constant) {
    scale = program.instructions[factor->operands[1]].constant;
    factor = &program.instructions[factor->operands[0]];
  }
  return factor->op == Op::field ? ScaledField{factor->index, factor->part, scale} : ScaledField{};
}

class PhaseMaker {
 public:
  PhaseMaker(const FormulaGraph& formula, bool separately)
      : formula_(formula),
        timetable_(formula, separately),
        all_{.chains = {}, .temporaries = {}, .numbers = std::make_shared<const CallNumbers>(formula)} {}

  FormulaPhases phases() && {
    const WorkByMoment work = work_by_moment(formula_, timetable_);
    bool lap_reduces = false;
    for (auto now = work.begin(); now != work.end(); ++now) {
      const auto& [moment, todo] = *now;
      if (todo.arriving.empty()) {
        all_.chains.emplace_back();
      }
      all_.chains.back().phases.push_back(phase_for(moment, todo));
      lap_reduces = lap_reduces || !todo.reductions.empty();
      if (std::next(now) == work.end() || std::next(now)->first.lap > moment.lap) {
        all_.chains.back().then_reduces = std::exchange(lap_reduces, false);
      }
    }
    for (PhaseChain& chain : all_.chains) {
      if (chain.phases.size() > 1) {
        leave_from_arguments(chain);
        arrive_in_arguments(chain);
      }
    }
    return std::move(all_);
  }

 private:
  int add_temporary(FormulaTemporary temporary) {
    all_.temporaries.push_back(temporary);
    return static_cast<int>(formula_.declarations.size() + all_.temporaries.size()) - 1;
  }

  [[nodiscard]] bool is_table(int source) const {
    const auto temporary = source - std::ssize(formula_.declarations);
    return temporary < 0 ? formula_.declarations[source].type == Declaration::Type::table
                         : all_.temporaries[temporary].axes != all_axes;
  }

  Phase phase_for(Moment moment, const PhaseWork& work) {
    Phase phase{.space = moment.space(), .leaving = static_cast<int>(work.leaving.size())};
    const bool is_complex = formula_.setting.is_complex(phase.space);
    std::vector<int> roots;
    for (const std::vector<int>* users : {&work.leaving, &work.reductions}) {
      for (const int user : *users) {
        roots.insert(roots.end(), formula_.values[user].operands.begin(), formula_.values[user].operands.end());
      }
    }
    for (const FormulaGraph::Result& store : work.stores) {
      roots.insert(roots.end(), {store.value.re, store.value.im});
    }

    ProgramWriter writer(formula_, *all_.numbers, work.arriving, kept_);
    for (const auto& [axis, values] : values_worth_a_table(formula_.values, roots)) {
      ProgramWriter along_axis(formula_, *all_.numbers, {}, {});
      along_axis.calculate(values);
      for (const int value : values) {
        const int table = add_temporary({phase.space, false, only_axis(axis)});
        along_axis.store({table, false, only_axis(axis)}, {value});
        writer.read_from_table(value, table);
      }
      phase.tables.push_back({axis, along_axis.finish(is_complex)});
    }
    writer.calculate(roots);
    std::ranges::for_each(work.leaving, [&](int transform) { writer.send(transform); });
    std::ranges::for_each(work.reductions, [&](int reduction) { writer.reduce(reduction); });
    for (const auto& [argument, value] : work.stores) {
      writer.store({argument, formula_.declarations[argument].is_complex, all_axes}, value);
    }
    for (const int transform : work.arriving) {
      if (timetable_.last_uses[transform] > moment) {
        kept_[transform] = {add_temporary({phase.space, is_complex, all_axes}), is_complex, all_axes};
        writer.keep(transform, kept_[transform]);
      }
    }
    phase.program = writer.finish(is_complex);

    const auto lies_in_boxes = [&](const Program::Array& array) { return !is_table(array.source); };
    phase.needs_callers_boxes = std::ranges::any_of(phase.program->arrays, lies_in_boxes);
    for (const TableProgram& table : phase.tables) {
      phase.needs_callers_boxes |= std::ranges::any_of(table.program->arrays, lies_in_boxes);
    }
    return phase;
  }

  /// Whether an array is an argument that a transform can read or write as it is.
  [[nodiscard]] bool is_plain_field(int source) const {
    if (source >= std::ssize(formula_.declarations)) {
      return false;
    }
    const Declaration& declared = formula_.declarations[source];
    return declared.type == Declaration::Type::field &&
           declared.is_complex == formula_.setting.is_complex(declared.space);
  }

  /// Drops the first Program if it only passes arguments on, and the chain does not write them.
  void leave_from_arguments(PhaseChain& chain) const {
    const Program& program = *chain.phases.front().program;
    if (!program.stores.empty() || !program.reductions.empty()) {
      return;
    }
    std::vector<int> arrays;
    for (const Parts& output : program.outputs) {
      const Instruction& re = program.instructions[output.re];
      const auto is_im = [&](const Instruction& im) {
        return im.op == Op::array && im.index == re.index && im.part == 1;
      };
      if (re.op != Op::array || re.part != 0 || (output.im != no_value && !is_im(program.instructions[output.im]))) {
        return;
      }
      const int source = program.arrays[re.index].source;
      const auto writes_it = [&](const Phase& phase) { return uses_array(phase, source, false); };
      if (!is_plain_field(source) || std::ranges::any_of(chain.phases, writes_it)) {
        return;
      }
      arrays.push_back(source);
    }
    chain.phases.front().program = nullptr;
    chain.phases.front().arrays = std::move(arrays);
  }

  /// Drops the last Program if it only stores each field once, with one scale, where the chain does not read.
  void arrive_in_arguments(PhaseChain& chain) const {
    const Program& program = *chain.phases.back().program;
    if (std::ssize(program.stores) != program.inputs || !program.reductions.empty()) {
      return;
    }
    const double scale = as_scaled_field(program, program.stores.front().value.re).scale;
    std::vector<int> arrays(program.inputs, no_value);
    for (const auto& [array, value] : program.stores) {
      const int field = as_scaled_field(program, value.re).field;
      const bool is_the_field =
          field != no_value && as_scaled_field(program, value.re) == ScaledField{field, 0, scale} &&
          (value.im == no_value || as_scaled_field(program, value.im) == ScaledField{field, 1, scale});
      const int source = program.arrays[array].source;
      const auto reads_it = [&](const Phase& phase) { return uses_array(phase, source, true); };
      if (!is_the_field || arrays[field] != no_value || !is_plain_field(source) ||
          std::ranges::any_of(chain.phases, reads_it)) {
        return;
      }
      arrays[field] = source;
    }
    chain.scale = scale;
    chain.phases.back().program = nullptr;
    chain.phases.back().arrays = std::move(arrays);
  }

  const FormulaGraph& formula_;
  Timetable timetable_;
  FormulaPhases all_;
  std::map<int, Program::Array> kept_;  ///< Where transforms lie after the Phase of their arrival.
};

}  // namespace

FormulaPhases phases_of(const FormulaGraph& formula, bool separately) {
  return PhaseMaker(formula, separately).phases();
}

}  // namespace dtfft::detail
