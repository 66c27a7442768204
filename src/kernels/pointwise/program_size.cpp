#include "kernels/pointwise/program_size.hpp"

#include <algorithm>

#include "geometry/formula/value_graph.hpp"

namespace dtfft::detail {
namespace {

int instructions_for(Op op) {
  switch (op) {
    case Op::constant:
    case Op::number:
    case Op::field:
    case Op::negate:
    case Op::abs:
      return 0;
    case Op::sqrt:
    case Op::divide:
      return 12;
    case Op::exp:
    case Op::log:
    case Op::sin:
    case Op::cos:
    case Op::tanh:
    case Op::hypot:
      return 30;
    case Op::pow:
    case Op::atan2:
      return 100;
    default:
      return 1;
  }
}

}  // namespace

std::vector<bool> needed_for(const Program& program, Parts value) {
  return needed_values(program.instructions, {value.re, value.im});
}

int code_size(const Program& program) {
  int size = 0;
  for (const Instruction& instruction : program.instructions) {
    size += instructions_for(instruction.op);
  }
  return size;
}

int code_size_by_field(const Program& program) {
  int size = 0;
  for (const Parts output : program.outputs) {
    const std::vector<bool> needed = needed_for(program, output);
    for (std::size_t i = 0; i < needed.size(); ++i) {
      size += needed[i] ? instructions_for(program.instructions[i].op) : 0;
    }
  }
  return size;
}

bool has_branches(const Program& program) {
  return std::ranges::any_of(program.instructions, [](const Instruction& one) { return instructions_for(one.op) > 1; });
}

Index bin_count(const Program& program) {
  Index bins = 0;
  for (const Program::Reduction& reduction : program.reductions) {
    bins += reduction.op == Op::bins ? reduction.count : 0;
  }
  return bins;
}

}  // namespace dtfft::detail
