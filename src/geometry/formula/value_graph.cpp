#include "geometry/formula/value_graph.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace dtfft::detail {

int ValueGraph::add(const Instruction& value) {
  const Key key{value.op,
                value.operands,
                value.index,
                value.part,
                std::bit_cast<std::uint64_t>(value.constant),
                value.last_positive,
                value.period};
  const auto [place, is_new] = known_.try_emplace(key, size());
  if (is_new) {
    values_.push_back(value);
  }
  return place->second;
}

std::optional<double> ValueGraph::constant_of(int value) const {
  if (value == no_value || values_[value].op != Op::constant) {
    return std::nullopt;
  }
  return values_[value].constant;
}

std::optional<int> ValueGraph::simplified(Op op, int a, int b, int c) {
  const auto is_negated = [&](int value) { return values_[value].op == Op::negate; };
  if (op == Op::negate && is_negated(a)) {
    return values_[a].operands[0];
  }
  if (op == Op::where && constant_of(a)) {
    return constant_of(a) != 0.0 ? b : c;
  }
  if (op == Op::where && b == c) {
    return b;
  }
  if ((op == Op::multiply || op == Op::divide) && constant_of(b) == 1.0) {
    return a;
  }
  if (op == Op::multiply && constant_of(b) == -1.0) {
    return apply(Op::negate, a);
  }
  if ((op == Op::add || op == Op::subtract) && is_negated(b)) {
    return apply(op == Op::add ? Op::subtract : Op::add, a, values_[b].operands[0]);
  }
  return std::nullopt;
}

int ValueGraph::apply(Op op, int a, int b, int c) {
  const auto is_known = [&](int value) { return value == no_value || constant_of(value).has_value(); };
  if (is_known(a) && is_known(b) && is_known(c)) {
    return constant(calculate(op, constant_of(a).value(), constant_of(b).value_or(0), constant_of(c).value_or(0)));
  }
  // Operands that commute stand in one order, with a constant last.
  if ((op == Op::add || op == Op::multiply) && std::pair(is_known(a), a) > std::pair(is_known(b), b)) {
    std::swap(a, b);
  }
  if (const std::optional<int> simpler = simplified(op, a, b, c)) {
    return *simpler;
  }
  Instruction value{.op = op, .operands = {a, b, c}};
  for (const int operand : value.operands) {
    value.axes |= operand == no_value ? 0 : values_[operand].axes;
  }
  return add(value);
}

std::vector<bool> needed_values(std::span<const Instruction> values, const std::vector<int>& roots,
                                const std::function<bool(int)>& is_given) {
  std::vector<bool> needed(values.size());
  const auto need = [&](int value) {
    if (value != no_value) {
      needed[value] = true;
    }
  };
  std::ranges::for_each(roots, need);
  for (int value = static_cast<int>(values.size()) - 1; value >= 0; --value) {
    if (needed[value] && !(is_given && is_given(value))) {
      std::ranges::for_each(values[value].operands, need);
    }
  }
  return needed;
}

}  // namespace dtfft::detail
