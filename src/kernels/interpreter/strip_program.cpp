#include "kernels/interpreter/strip_program.hpp"

#include <algorithm>
#include <optional>
#include <utility>

namespace dtfft::detail::cpu {
namespace {

StripOp strip_op_for(Op op) {
  constexpr std::array own_loops{
      std::pair(Op::negate, StripOp::negate),     std::pair(Op::abs, StripOp::abs),
      std::pair(Op::add, StripOp::add),           std::pair(Op::subtract, StripOp::subtract),
      std::pair(Op::multiply, StripOp::multiply), std::pair(Op::divide, StripOp::divide),
      std::pair(Op::min, StripOp::min),           std::pair(Op::max, StripOp::max),
      std::pair(Op::less, StripOp::less),         std::pair(Op::less_equal, StripOp::less_equal),
      std::pair(Op::equal, StripOp::equal),       std::pair(Op::not_equal, StripOp::not_equal),
      std::pair(Op::where, StripOp::where),       std::pair(Op::sum, StripOp::sum),
      std::pair(Op::maximum, StripOp::maximum),   std::pair(Op::bins, StripOp::bins)};
  const auto* const found = std::ranges::find(own_loops, op, &std::pair<Op, StripOp>::first);
  return found == own_loops.end() ? StripOp::function : found->second;
}

/// Whether the sign of a zero in an operand can change more than the sign of a zero in the result.
bool tells_zeros_apart(Op op, int operand) {
  return op == Op::atan2 || (op == Op::divide && operand == 1) || (op == Op::pow && operand == 0);
}

/// Whether a step adds the products a b and c d, in any order.
bool adds_products(const StripStep& step, Home a, Home b, Home c, Home d) {
  const auto multiplies = [&](int first, Home one, Home other) {
    const std::pair factors(step.operands[first], step.operands[first + 1]);
    return factors == std::pair(one, other) || factors == std::pair(other, one);
  };
  return step.op == StripOp::product_plus_product &&
         ((multiplies(0, a, b) && multiplies(2, c, d)) || (multiplies(0, c, d) && multiplies(2, a, b)));
}

/// The two parts of a complex product share one loop, if one follows the other.
void append(std::vector<StripStep>& steps, const StripStep& step) {
  if (!steps.empty() && steps.back().op == StripOp::product_minus_product) {
    StripStep& last = steps.back();
    const auto [a, b, c, d] = last.operands;
    for (const auto& [third, fourth] : {std::pair(c, d), std::pair(d, c)}) {
      if (adds_products(step, a, fourth, third, b)) {
        last = {StripOp::complex_product, {a, b, third, fourth}, last.result, step.result};
        return;
      }
    }
  }
  steps.push_back(step);
}

class StripWriter {
 public:
  StripWriter(const Program& program, int axis)
      : program_(program), axis_(axis), values_(program.instructions.size()) {}

  StripProgram written() && {
    note_results();
    note_uses();
    for (int value = size() - 1; value >= 0; --value) {
      if (!values_[value].is_absorbed) {
        values_[value].form = form_of(value);
      }
    }
    note_last_uses();
    for (int value = 0; value < size(); ++value) {
      write(value);
    }
    return std::move(result_);
  }

 private:
  /// One loop, and the values that it reads.
  struct Form {
    StripOp op;
    std::vector<int> operands;
  };

  struct Value {
    int uses = 0;
    bool sign_of_zero_matters = false;
    bool is_absorbed = false;  ///< The loop of its only user calculates it too.
    std::optional<Form> form;
    std::vector<Home> destinations;
    std::vector<int> reductions;  ///< Those whose last operand it is.
    std::vector<int> last_to_use;
    Home home;
  };

  [[nodiscard]] int size() const { return static_cast<int>(values_.size()); }
  [[nodiscard]] const Instruction& instruction(int value) const { return program_.instructions[value]; }
  [[nodiscard]] bool changes_along_line(int value) const { return (instruction(value).axes & only_axis(axis_)) != 0; }

  [[nodiscard]] std::vector<int> operands_of(int value) const {
    std::vector<int> operands(instruction(value).operands.begin(), instruction(value).operands.end());
    std::erase(operands, no_value);
    return operands;
  }

  static std::vector<int> operands_of(const Program::Reduction& reduction) {
    return reduction.bin == no_value ? std::vector{reduction.value} : std::vector{reduction.value, reduction.bin};
  }

  void note_destination(Parts parts, Home::Kind kind, int index) {
    for (const auto& [value, part] : {std::pair(parts.re, 0), std::pair(parts.im, 1)}) {
      if (value != no_value) {
        values_[value].destinations.push_back({kind, index, part});
        ++values_[value].uses;
      }
    }
  }

  void note_results() {
    for (int i = 0; i < std::ssize(program_.outputs); ++i) {
      note_destination(program_.outputs[i], Home::Kind::output, i);
    }
    for (int i = 0; i < std::ssize(program_.stores); ++i) {
      note_destination(program_.stores[i].value, Home::Kind::store, i);
    }
    for (int i = 0; i < std::ssize(program_.reductions); ++i) {
      const std::vector<int> operands = operands_of(program_.reductions[i]);
      values_[std::ranges::max(operands)].reductions.push_back(i);
      for (const int operand : operands) {
        ++values_[operand].uses;
      }
    }
  }

  void note_uses() {
    for (int value = size() - 1; value >= 0; --value) {
      const std::vector<int> operands = operands_of(value);
      for (int i = 0; i < std::ssize(operands); ++i) {
        Value& operand = values_[operands[i]];
        ++operand.uses;
        operand.sign_of_zero_matters |=
            values_[value].sign_of_zero_matters || tells_zeros_apart(instruction(value).op, i);
      }
    }
  }

  /// Lets the loop of `user` calculate an operand too, if that is an `op` and is needed for nothing else.
  bool absorbs(int user, int operand, Op op) {
    values_[operand].is_absorbed = instruction(operand).op == op && values_[operand].uses == 1 &&
                                   changes_along_line(operand) == changes_along_line(user);
    return values_[operand].is_absorbed;
  }

  Form form_of_sum(int value, Op op, int left, int right) {
    const bool adds = op == Op::add;
    const bool left_is_product = absorbs(value, left, Op::multiply);
    const bool right_is_product = absorbs(value, right, Op::multiply);
    const auto& first = instruction(left).operands;
    const auto& second = instruction(right).operands;
    if (left_is_product && right_is_product) {
      return {adds ? StripOp::product_plus_product : StripOp::product_minus_product,
              {first[0], first[1], second[0], second[1]}};
    }
    if (left_is_product) {
      return {adds ? StripOp::product_plus : StripOp::product_minus, {first[0], first[1], right}};
    }
    if (right_is_product) {
      return {adds ? StripOp::product_plus : StripOp::minus_product, {second[0], second[1], left}};
    }
    return {strip_op_for(op), {left, right}};
  }

  std::optional<Form> form_of(int value) {
    const Op op = instruction(value).op;
    std::vector<int> operands = operands_of(value);
    const bool sign_matters = values_[value].sign_of_zero_matters;
    if (!is_arithmetic(op)) {
      // A zero turns positive on its way through memory, so it must do the same if it comes from a tile.
      const bool is_data = op == Op::field || op == Op::array;
      return is_data && sign_matters ? std::optional(Form{StripOp::plus_zero, {value}}) : std::nullopt;
    }
    if (op == Op::add || op == Op::subtract) {
      return form_of_sum(value, op, operands[0], operands[1]);
    }
    if (op == Op::negate && !sign_matters && absorbs(value, operands[0], Op::subtract)) {
      const auto& difference = instruction(operands[0]).operands;
      return form_of_sum(value, Op::subtract, difference[1], difference[0]);
    }
    if (strip_op_for(op) == StripOp::function) {
      operands = {operands.front(), operands.back()};
    }
    return Form{strip_op_for(op), operands};
  }

  void note_last_uses() {
    std::vector<bool> is_used_later(values_.size());
    for (int value = size() - 1; value >= 0; --value) {
      Value& user = values_[value];
      std::vector<int> used = user.form ? user.form->operands : std::vector<int>{};
      used.push_back(value);
      for (const int reduction : user.reductions) {
        std::ranges::copy(operands_of(program_.reductions[reduction]), std::back_inserter(used));
      }
      for (const int operand : used) {
        if (!is_used_later[operand]) {
          is_used_later[operand] = true;
          user.last_to_use.push_back(operand);
        }
      }
    }
  }

  /// A value is calculated straight into one of its destinations.
  Home new_home(int value) {
    if (!changes_along_line(value)) {
      return {Home::Kind::line_value, result_.line_values++};
    }
    if (std::vector<Home>& destinations = values_[value].destinations; !destinations.empty()) {
      const Home home = destinations.back();
      destinations.pop_back();
      return home;
    }
    if (free_strips_.empty()) {
      return {Home::Kind::strip, result_.strips++};
    }
    const int strip = free_strips_.back();
    free_strips_.pop_back();
    return {Home::Kind::strip, strip};
  }

  void write(int value) {
    Value& own = values_[value];
    const auto home_of = [&](int operand) { return values_[operand].home; };
    own.home = {Home::Kind::given, value};
    if (own.form) {
      StripStep step{.op = own.form->op, .function = instruction(value).op};
      std::ranges::transform(own.form->operands, step.operands.begin(), home_of);
      own.home = step.result = new_home(value);
      append(changes_along_line(value) ? result_.for_points : result_.for_lines, step);
    }
    for (const Home& destination : own.destinations) {
      result_.for_points.push_back({.op = StripOp::copy, .operands = {own.home}, .result = destination});
    }
    for (const int number : own.reductions) {
      const Program::Reduction& reduction = program_.reductions[number];
      StripStep step{.op = strip_op_for(reduction.op), .operands = {Home{Home::Kind::has_line}}, .reduction = number};
      std::ranges::transform(operands_of(reduction), step.operands.begin() + 1, home_of);
      result_.for_points.push_back(step);
    }
    for (const int dead : own.last_to_use) {
      if (values_[dead].home.kind == Home::Kind::strip) {
        free_strips_.push_back(values_[dead].home.index);
      }
    }
  }

  const Program& program_;
  int axis_;
  std::vector<Value> values_;
  std::vector<int> free_strips_;
  StripProgram result_;
};

}  // namespace

StripProgram strip_program(const Program& program, int axis) { return StripWriter(program, axis).written(); }

}  // namespace dtfft::detail::cpu
