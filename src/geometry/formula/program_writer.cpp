#include "geometry/formula/program_writer.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "geometry/formula/complex_arithmetic.hpp"
#include "support/fail.hpp"

namespace dtfft::detail {
namespace {

/// Whether an Op takes longer than to load its result.
bool is_slow(Op op) {
  return (op >= Op::sqrt && op <= Op::tanh) || op == Op::divide || op == Op::pow || op == Op::hypot || op == Op::atan2;
}

}  // namespace

std::map<int, std::vector<int>> values_worth_a_table(const ValueGraph& values, const std::vector<int>& roots) {
  std::vector<bool> is_worth(values.size());
  for (int value = 0; value < values.size(); ++value) {
    const Instruction& instruction = values[value];
    const auto operand_is_worth = [&](int operand) { return operand != no_value && is_worth[operand]; };
    is_worth[value] = std::has_single_bit(instruction.axes) &&
                      (is_slow(instruction.op) || std::ranges::any_of(instruction.operands, operand_is_worth));
  }
  const std::vector<bool> needed =
      values.needed_by(roots, [&](int value) { return is_worth[value] || !is_arithmetic(values[value].op); });
  std::map<int, std::vector<int>> by_axis;
  for (int value = 0; value < values.size(); ++value) {
    if (needed[value] && is_worth[value]) {
      by_axis[std::countr_zero(values[value].axes)].push_back(value);
    }
  }
  return by_axis;
}

ProgramWriter::ProgramWriter(const FormulaGraph& formula, const CallNumbers& numbers, std::vector<int> arriving,
                             std::map<int, Program::Array> kept)
    : formula_(formula),
      numbers_(numbers),
      arriving_(std::move(arriving)),
      kept_(std::move(kept)),
      written_(formula.values.size(), no_value) {
  program_.inputs = static_cast<int>(arriving_.size());
}

bool ProgramWriter::is_given(int value) const {
  const Instruction& instruction = formula_.values[value];
  return !is_arithmetic(instruction.op) || instruction.axes == 0 || tables_.contains(value);
}

int ProgramWriter::field_of(int transform) const {
  return static_cast<int>(std::ranges::find(arriving_, transform) - arriving_.begin());
}

int ProgramWriter::place_of(const Program::Array& array) {
  const auto place =
      std::ranges::find(program_.arrays, array.source, &Program::Array::source) - program_.arrays.begin();
  if (place == std::ssize(program_.arrays)) {
    program_.arrays.push_back(array);
  }
  return static_cast<int>(place);
}

int ProgramWriter::read(const Program::Array& array, int part) {
  const int place = place_of(array);
  program_.arrays[place].is_read = true;
  return instructions_.add({.op = Op::array, .index = place, .part = part, .axes = array.axes});
}

int ProgramWriter::write(int value) {
  Instruction instruction = formula_.values[value];
  if (const auto table = tables_.find(value); table != tables_.end()) {
    return read({table->second, false, instruction.axes}, 0);
  }
  if (instruction.op == Op::array) {
    return read({instruction.index, formula_.declarations[instruction.index].is_complex, instruction.axes},
                instruction.part);
  }
  if (instruction.op == Op::field) {
    const int transform = instruction.operands[0];
    if (kept_.contains(transform)) {
      return read(kept_.at(transform), instruction.part);
    }
    return instructions_.add(
        {.op = Op::field, .index = field_of(transform), .part = instruction.part, .axes = all_axes});
  }
  if (instruction.axes == 0 && instruction.op != Op::constant) {
    program_.numbers.push_back(numbers_.place_of(value));
    return instructions_.add({.op = Op::number, .index = static_cast<int>(program_.numbers.size()) - 1});
  }
  for (int& operand : instruction.operands) {
    operand = written(operand);
  }
  return instructions_.add(instruction);
}

void ProgramWriter::calculate(const std::vector<int>& roots) {
  const std::vector<bool> needed = formula_.values.needed_by(roots, [&](int value) { return is_given(value); });
  for (int value = 0; value < formula_.values.size(); ++value) {
    if (needed[value]) {
      written_[value] = write(value);
    }
  }
  if (std::ssize(program_.numbers) > most_program_numbers) {
    refuse(
        "between two transforms, a formula may use {} different expressions of numbers, but this one has {}. Split it.",
        most_program_numbers, program_.numbers.size());
  }
}

void ProgramWriter::send(int transform) {
  const auto& operands = formula_.values[transform].operands;
  program_.outputs.push_back({written(operands[0]), written(operands[1])});
}

void ProgramWriter::reduce(int reduction) {
  const Instruction& total = formula_.values[reduction];
  program_.reductions.push_back({.op = total.op,
                                 .value = written(total.operands[0]),
                                 .bin = written(total.operands[1]),
                                 .first = numbers_.first_total_of(reduction),
                                 .count = total.period});
}

void ProgramWriter::store(const Program::Array& array, Parts value) {
  const int place = place_of(array);
  program_.arrays[place].is_written = true;
  program_.stores.push_back({place, {written(value.re), written(value.im)}});
}

void ProgramWriter::keep(int transform, const Program::Array& array) {
  const auto part = [&](int which) {
    return instructions_.add({.op = Op::field, .index = field_of(transform), .part = which, .axes = all_axes});
  };
  const int place = place_of(array);
  program_.arrays[place].is_written = true;
  program_.stores.push_back({place, {part(0), array.is_complex ? part(1) : no_value}});
}

bool ProgramWriter::is_product(bool has_complex_fields) const {
  if (!program_.is_per_field() || !program_.stores.empty() || !program_.reductions.empty() ||
      program_.arrays.size() != 1 || program_.arrays[0].axes != all_axes) {
    return false;
  }
  ValueGraph graph = instructions_;  // It has each value once, so the product is there already or it is not.
  const auto parts_of = [&](Op op, bool is_complex) {
    return Parts{graph.add({.op = op, .axes = all_axes}),
                 is_complex ? graph.add({.op = op, .part = 1, .axes = all_axes}) : no_value};
  };
  const Parts field = parts_of(Op::field, has_complex_fields);
  const Parts factor = parts_of(Op::array, program_.arrays[0].is_complex);
  return ComplexArithmetic(graph).multiply(field, factor) == program_.outputs[0];
}

std::shared_ptr<const Program> ProgramWriter::finish(bool has_complex_fields) {
  for (int value = 0; value < instructions_.size(); ++value) {
    program_.instructions.push_back(instructions_[value]);
  }
  program_.is_product = is_product(has_complex_fields);
  return std::make_shared<const Program>(std::move(program_));
}

}  // namespace dtfft::detail
