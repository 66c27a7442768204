#include "plans/paper/simulated_program.hpp"

#include <algorithm>
#include <bit>

#include "geometry/formula/call_numbers.hpp"
#include "geometry/formula/totals.hpp"

namespace dtfft::test {
namespace {

using detail::Op;

void add_to_total(std::uint64_t& total, double value) {
  total = std::bit_cast<std::uint64_t>(std::bit_cast<double>(total) + value);
}

double part_of(const Value& value, int part) { return static_cast<double>(part == 0 ? value.real() : value.imag()); }

}  // namespace

void run_at_point(const detail::Program& program, const detail::Point& point, const detail::RunContext& context,
                  ProgramValues& values) {
  std::vector<double> known;
  const auto value_of = [&](int value) { return value == detail::no_value ? 0 : known[value]; };
  const auto result_of = [&](const detail::Instruction& in) {
    switch (in.op) {
      case Op::constant:
        return in.constant;
      case Op::number:
        return context.numbers[program.numbers[in.index]];
      case Op::coordinate:
        return static_cast<double>(point[in.index] - (point[in.index] > in.last_positive ? in.period : 0));
      case Op::array:
        return part_of(values.arrays[in.index], in.part);
      case Op::field:
        return part_of(values.fields[in.index], in.part);
      default:
        return calculate(in.op, value_of(in.operands[0]), value_of(in.operands[1]), value_of(in.operands[2]));
    }
  };
  for (const detail::Instruction& instruction : program.instructions) {
    known.push_back(result_of(instruction));
  }
  values.fields.clear();
  for (const detail::Parts output : program.outputs) {
    values.fields.emplace_back(value_of(output.re), value_of(output.im));
  }
  for (const detail::Program::Store& store : program.stores) {
    values.arrays[store.array] = {value_of(store.value.re), value_of(store.value.im)};
  }
  for (const detail::Program::Reduction& reduction : program.reductions) {
    if (const double bin = value_of(reduction.bin); bin >= 0 && bin < static_cast<double>(reduction.count)) {
      std::uint64_t& total = context.totals[reduction.first + static_cast<Index>(bin)];
      if (reduction.op == Op::maximum) {
        total = std::max(total, detail::maximum_key(known[reduction.value]));
      } else {
        add_to_total(total, known[reduction.value]);
      }
    }
  }
}

SimulatedNumbers::SimulatedNumbers(const std::vector<detail::Schedule>& schedules, detail::Addresses arguments)
    : definition_(schedules.front().numbers),
      arguments_(arguments),
      numbers_(schedules.size()),
      totals_(schedules.size()) {
  for (std::size_t rank = 0; definition_ && rank < schedules.size(); ++rank) {
    numbers_[rank].resize(definition_->size());
    totals_[rank].resize(definition_->total_count());
    definition_->read_arguments(arguments, numbers_[rank]);
    definition_->calculate_from(totals_[rank], numbers_[rank]);
  }
}

detail::RunContext SimulatedNumbers::context_of(int rank) {
  return {.areas = {}, .numbers = numbers_[rank], .totals = totals_[rank].data()};
}

void SimulatedNumbers::combine(int rank, bool writes_results) {
  std::vector<std::uint64_t> all(definition_->total_count());
  for (const std::vector<std::uint64_t>& own : totals_) {
    for (Index i = 0; i < std::ssize(all); ++i) {
      if (i < definition_->sum_count()) {
        add_to_total(all[i], std::bit_cast<double>(own[i]));
      } else {
        all[i] = std::max(all[i], own[i]);
      }
    }
  }
  definition_->calculate_from(all, numbers_[rank]);
  if (writes_results) {
    definition_->write_results(all, numbers_[rank], arguments_);
  }
}

}  // namespace dtfft::test
