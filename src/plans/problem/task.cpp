#include "plans/problem/task.hpp"

#include <utility>

#include "support/names.hpp"

namespace dtfft::detail {

Task::Task(Operation what, const Arguments& arguments) : operation(what), fields(arguments.fields) {
  if (is_halo()) {
    sides = arguments.sides;
    sides = has(Sides::all) ? sides : sides | Sides::all;
  }
}

Task::Task(std::shared_ptr<const FormulaGraph> graph, Index number)
    : operation(Operation::convolve()), formula(std::move(graph)), formula_number(number) {}

int Task::parameter_count() const {
  if (formula) {
    return static_cast<int>(formula->declarations.size());
  }
  if (is_halo()) {
    return 1;
  }
  return operation.type == Operation::Type::convolve ? 3 : 2;
}

Parameter Task::parameter(int index) const {
  if (formula) {
    const Declaration& declared = formula->declarations[index];
    return {declared.is_written ? Parameter::Role::output : Parameter::Role::input, declared.space, &declared};
  }
  if (index + 1 == parameter_count()) {
    return {Parameter::Role::output, operation.to};
  }
  return index == 0 ? Parameter{Parameter::Role::input, operation.from}
                    : Parameter{Parameter::Role::multiplier, Space::spectral};
}

Index Task::buffer_count() const {
  Index count = 0;
  for (int index = 0; index < parameter_count(); ++index) {
    count += arrays_of(parameter(index));
  }
  return count;
}

std::string Task::text() const {
  if (formula) {
    return fmt::format("formula {} of the plan", formula_number);
  }
  std::string text =
      fmt::format("{} from {} to {}", name_of(operation.type), name_of(operation.from), name_of(operation.to));
  text += fields ? fmt::format(", of {} arrays", *fields) : "";
  for (int axis = 0; axis < 3 && sides != Sides::all; ++axis) {
    text += has_side(axis, false) ? fmt::format(", on {} low", axis_names[axis]) : "";
    text += has_side(axis, true) ? fmt::format(", on {} high", axis_names[axis]) : "";
  }
  return has(Sides::walls) ? text + ", with walls" : text;
}

}  // namespace dtfft::detail
