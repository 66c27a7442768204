#include "geometry/formula/call_numbers.hpp"

#include <bit>
#include <cstring>

#include "geometry/formula/totals.hpp"

namespace dtfft::detail {

CallNumbers::CallNumbers(const FormulaGraph& formula) : places_(formula.values.size(), no_value) {
  const std::vector<bool> needed = formula.needed();
  for (int value = 0; value < formula.values.size(); ++value) {
    Instruction instruction = formula.values[value];
    if (!needed[value] || instruction.axes != 0) {
      continue;
    }
    for (int& operand : instruction.operands) {
      operand = operand != no_value && is_arithmetic(instruction.op) ? places_[operand] : no_value;
    }
    places_[value] = static_cast<int>(instructions_.size());
    instructions_.push_back(instruction);
  }
  for (const bool maxima : {false, true}) {
    sum_count_ = total_count_;
    for (Instruction& instruction : instructions_) {
      if (is_reduction(instruction.op) && (instruction.op == Op::maximum) == maxima) {
        instruction.last_positive = total_count_;
        total_count_ += instruction.period;
      }
    }
  }
  for (const auto& [argument, value] : formula.results) {
    if (formula.declarations[argument].is_on_host()) {
      results_.push_back({argument, places_[value.re]});
    }
  }
}

void CallNumbers::read_arguments(Addresses arguments, std::span<double> numbers) const {
  for (std::size_t i = 0; i < size(); ++i) {
    if (instructions_[i].op == Op::number) {
      std::memcpy(&numbers[i], arguments[instructions_[i].index], sizeof(double));
    }
  }
}

void CallNumbers::calculate_from(std::span<const std::uint64_t> totals, std::span<double> numbers) const {
  for (std::size_t i = 0; i < size(); ++i) {
    const Instruction& instruction = instructions_[i];
    const auto operand = [&](int which) {
      return instruction.operands[which] == no_value ? 0 : numbers[instruction.operands[which]];
    };
    if (instruction.op == Op::constant) {
      numbers[i] = instruction.constant;
    } else if (instruction.op == Op::sum) {
      numbers[i] = std::bit_cast<double>(totals[instruction.last_positive]);
    } else if (instruction.op == Op::maximum) {
      numbers[i] = value_of_key(totals[instruction.last_positive]);
    } else if (is_arithmetic(instruction.op)) {
      numbers[i] = calculate(instruction.op, operand(0), operand(1), operand(2));
    }
  }
}

void CallNumbers::write_results(std::span<const std::uint64_t> totals, std::span<const double> numbers,
                                Addresses arguments) const {
  for (const auto& [argument, number] : results_) {
    const Instruction& source = instructions_[number];
    if (source.op == Op::bins) {
      std::memcpy(arguments[argument], &totals[source.last_positive], source.period * sizeof(double));
    } else {
      std::memcpy(arguments[argument], &numbers[number], sizeof(double));
    }
  }
}

}  // namespace dtfft::detail
