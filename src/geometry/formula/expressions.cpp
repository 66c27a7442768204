#include "geometry/formula/expressions.hpp"

#include <algorithm>
#include <array>
#include <numbers>

#include "support/names.hpp"
#include "support/wording.hpp"

namespace dtfft::detail {
namespace {

struct Function {
  std::string_view name;
  std::string_view parameters;
  std::optional<Op> real_op{};  ///< If it takes only real values, and is one Op.
};

constexpr std::array<Function, 21> functions{{
    {"abs", "a"},
    {"abs2", "a"},
    {"conj", "a"},
    {"re", "a"},
    {"im", "a"},
    {"exp", "a"},
    {"sqrt", "a", Op::sqrt},
    {"log", "a", Op::log},
    {"sin", "a", Op::sin},
    {"cos", "a", Op::cos},
    {"tanh", "a", Op::tanh},
    {"floor", "a", Op::floor},
    {"min", "a, b", Op::min},
    {"max", "a, b", Op::max},
    {"where", "condition, a, b"},
    {"forward", "a"},
    {"backward", "a"},
    {"sum", "a"},
    {"maximum", "a"},
    {"minimum", "a"},
    {"bins", "index, a"},
}};

constexpr std::array<std::string_view, 8> built_in_names{"i", "pi", "x", "y", "z", "kx", "ky", "kz"};

/// The function that a Token names, if it is given the right number of arguments.
const Function& function_of(const Token& name, std::size_t arguments) {
  const auto* const found = std::ranges::find(functions, name.text, &Function::name);
  if (found == functions.end()) {
    std::vector<std::string> names(functions.size());
    std::ranges::transform(functions, names.begin(), [](const Function& f) { return std::string(f.name); });
    refuse_at(name.place, "'{}' is not a function. Use {}.", name.text, listed(names));
  }
  const auto needed = static_cast<std::size_t>(std::ranges::count(found->parameters, ',') + 1);
  if (arguments != needed) {
    const bool is_extreme = found->name.starts_with("min") || found->name.starts_with("max");
    refuse_at(name.place, "{} has {} argument{} here. Write {}({}).{}", name.text, arguments, arguments == 1 ? "" : "s",
              name.text, found->parameters,
              is_extreme ? " min and max compare two values, and minimum and maximum reduce a whole space." : "");
  }
  return *found;
}

std::optional<Space> common_space(const Token& user, std::span<const Expression> operands) {
  std::optional<Space> space;
  for (const Expression& operand : operands) {
    if (space && operand.space && operand.space != space) {
      refuse_at(user.place,
                "'{}' mixes a physical value with a spectral one. Take forward() of the first, or backward() of the "
                "second.",
                user.text);
    }
    space = space ? space : operand.space;
  }
  return space;
}

/// The number of modes by which wavenumbers wrap round.
Index wavenumber_period(const AxisFft& fft) {
  if (!fft.halves) {
    return fft.slots;
  }
  if (fft.splits_nyquist) {
    return 2 * (fft.low - 1);
  }
  if (!fft.drops()) {
    return fft.length;
  }
  return fft.slots > fft.low ? 2 * fft.low : 2 * fft.low - 1;
}

}  // namespace

bool Expressions::is_built_in(std::string_view name) { return std::ranges::count(built_in_names, name) > 0; }
bool Expressions::is_function(std::string_view name) {
  return std::ranges::count(functions, name, &Function::name) > 0;
}

bool Expressions::is_reducing(std::string_view function) {
  return function == "sum" || function == "maximum" || function == "minimum" || function == "bins";
}

Expression Expressions::literal(const Token& number) {
  return {.value = {graph_.constant(number.value)}, .place = number.place};
}

Expression Expressions::built_in(const Token& name) {
  if (name.text == "i") {
    return {.value = {no_value, graph_.constant(1)}, .is_complex = true, .place = name.place};
  }
  if (name.text == "pi") {
    return {.value = {graph_.constant(std::numbers::pi)}, .place = name.place};
  }
  return coordinate(name);
}

Expression Expressions::coordinate(const Token& name) {
  const int axis = name.text.back() - 'x';
  if (axis >= formula_.setting.dimensions) {
    refuse_at(name.place, "a 2D plan has no '{}'. Its axes are x and y.", name.text);
  }
  const Space space = name.text.front() == 'k' ? Space::spectral : Space::physical;
  Instruction value{.op = Op::coordinate, .index = axis, .axes = only_axis(axis)};
  for (const AxisFft& fft : formula_.setting.ffts) {
    const bool is_periodic = fft.is_fourier() || fft.transform == Transform::r2hc;
    if (space == Space::spectral && fft.axis == axis && is_periodic && !fft.halves) {
      value.period = wavenumber_period(fft);
      value.last_positive = value.period / 2;
    }
  }
  return {.value = {graph_.add(value)}, .space = space, .place = name.place};
}

Expression Expressions::argument(int index) {
  const Declaration& declared = formula_.declarations[index];
  if (declared.is_on_host()) {
    return {.value = {graph_.add({.op = Op::number, .index = index})}};
  }
  Axes axes = declared.axes.empty() ? all_axes : 0;
  for (const int axis : declared.axes) {
    axes |= only_axis(axis);
  }
  const auto part = [&](int which) {
    return graph_.add({.op = Op::array, .index = index, .part = which, .axes = axes});
  };
  return {{part(0), declared.is_complex ? part(1) : no_value}, declared.is_complex, declared.space};
}

int Expressions::real(const Token& user, const Expression& a) {
  if (a.is_complex) {
    refuse_at(a.place, "'{}' needs a real value, but this one is complex. Take its re(), im(), abs() or abs2().",
              user.text);
  }
  return a.value.re;
}

Parts Expressions::with_all_parts(Parts value, bool is_complex) {
  return {arithmetic_.or_zero(value.re), is_complex ? arithmetic_.or_zero(value.im) : no_value};
}

Expression Expressions::negated(const Token& minus, const Expression& a) {
  return {arithmetic_.negate(a.value), a.is_complex, a.space, minus.place};
}

int Expressions::compared(const Token& symbol, const Expression& a, const Expression& b) {
  if (symbol.is("==")) {
    return arithmetic_.equal(a.value, b.value);
  }
  if (symbol.is("!=") && (a.is_complex || b.is_complex)) {
    const int are_equal = arithmetic_.equal(a.value, b.value);
    return graph_.apply(Op::equal, are_equal, graph_.constant(0));
  }
  const int left = real(symbol, a);
  const int right = real(symbol, b);
  if (symbol.is("!=")) {
    return graph_.apply(Op::not_equal, left, right);
  }
  const Op op = symbol.text.ends_with('=') ? Op::less_equal : Op::less;
  return symbol.text.starts_with('<') ? graph_.apply(op, left, right) : graph_.apply(op, right, left);
}

Expression Expressions::binary(const Token& symbol, const Expression& a, const Expression& b) {
  Expression result{{}, a.is_complex || b.is_complex, common_space(symbol, std::array{a, b}), a.place};
  if (symbol.is("+")) {
    result.value = arithmetic_.add(a.value, b.value);
  } else if (symbol.is("-")) {
    result.value = arithmetic_.subtract(a.value, b.value);
  } else if (symbol.is("*")) {
    result.value = arithmetic_.multiply(a.value, b.value);
  } else if (symbol.is("/")) {
    result.value = arithmetic_.divide(a.value, b.value);
  } else if (symbol.is("^")) {
    // A base of a complex type may lack its imaginary part, and still have a complex power.
    const bool needs_im = a.is_complex && a.value.im == no_value;
    result.value = arithmetic_.power(needs_im ? with_all_parts(a.value, true) : a.value, b.value);
  } else {
    result.value = {compared(symbol, a, b)};
    result.is_complex = false;
  }
  return result;
}

Expression Expressions::transformed(const Token& function, const Expression& a) {
  const FormulaSetting& setting = formula_.setting;
  const bool goes_forward = function.text == "forward";
  const Space from = goes_forward ? Space::physical : Space::spectral;
  const Space to = goes_forward ? Space::spectral : Space::physical;
  if (a.space == to) {
    refuse_at(a.place, "{}() needs a {} value, but this one is {}. Use {}().", function.text, name_of(from),
              name_of(to), goes_forward ? "backward" : "forward");
  }
  if (a.is_complex && !setting.is_complex(from)) {
    refuse_at(a.place, "the {} space of this plan is real, but {}() is given a complex value. Take its re() or im().",
              name_of(from), function.text);
  }
  const Parts operand = with_all_parts(a.value, setting.is_complex(from));
  const int transform = graph_.add({.op = goes_forward ? Op::forward : Op::backward,
                                    .operands = {operand.re, operand.im, no_value},
                                    .axes = all_axes});
  const auto part = [&](int which) {
    return graph_.add({.op = Op::field, .operands = {transform, no_value, no_value}, .part = which, .axes = all_axes});
  };
  const Parts field{part(0), setting.is_complex(to) ? part(1) : no_value};
  const int scale = graph_.constant(goes_forward ? setting.forward_scale : setting.backward_scale);
  return {arithmetic_.multiply(field, {scale}), setting.is_complex(to), to, function.place};
}

Expression Expressions::call(const Token& function, std::span<const Expression> arguments) {
  const Function& known = function_of(function, arguments.size());
  const Expression& a = arguments[0];
  if (known.name == "forward" || known.name == "backward") {
    return transformed(function, a);
  }
  Expression result{.value = {}, .space = common_space(function, arguments), .place = function.place};
  if (known.real_op) {
    const int first = real(function, a);
    result.value.re =
        graph_.apply(*known.real_op, first, arguments.size() > 1 ? real(function, arguments[1]) : no_value);
  } else if (known.name == "where") {
    result.value = arithmetic_.where(real(function, a), arguments[1].value, arguments[2].value);
    result.is_complex = arguments[1].is_complex || arguments[2].is_complex;
  } else if (known.name == "exp" || known.name == "conj") {
    result.value = known.name == "exp" ? arithmetic_.exp(a.value) : arithmetic_.conj(a.value);
    result.is_complex = a.is_complex;
  } else if (known.name == "re" || known.name == "im") {
    result.value.re = arithmetic_.or_zero(known.name == "re" ? a.value.re : a.value.im);
  } else {
    result.value.re = known.name == "abs" ? arithmetic_.abs(a.value) : arithmetic_.abs2(a.value);
  }
  return result;
}

int Expressions::half_spectrum_weighted(int value, Space space) {
  if (space != Space::spectral || formula_.setting.kind != Kind::r2c) {
    return value;
  }
  // This coordinate is 0 at just those modes that are their own conjugates.
  Instruction is_paired{.op = Op::coordinate, .index = 0, .axes = only_axis(0)};
  if (const Index period = wavenumber_period(formula_.setting.ffts.front()); period % 2 == 0) {
    is_paired.period = period / 2;
    is_paired.last_positive = period / 2 - 1;
  }
  const int two = graph_.constant(2);
  const int one = graph_.constant(1);
  return graph_.apply(Op::multiply, value, graph_.apply(Op::where, graph_.add(is_paired), two, one));
}

Expression Expressions::reduction(const Token& function, std::span<const Expression> arguments, Index bins) {
  const std::string_view name = function_of(function, arguments.size()).name;
  const std::optional<Space> space = common_space(function, arguments);
  if (!space) {
    refuse_at(function.place,
              "{}() needs a value that lies in a space, but this one is the same everywhere. Add 0*x or 0*kx to it.",
              name);
  }
  const int value = real(function, arguments.back());
  Instruction total{.op = Op::maximum, .index = static_cast<int>(*space), .period = 1};
  if (name == "sum" || name == "bins") {
    total.op = name == "sum" ? Op::sum : Op::bins;
    total.operands[0] = half_spectrum_weighted(value, *space);
    total.operands[1] = name == "sum" ? no_value : graph_.apply(Op::floor, real(function, arguments[0]));
    total.period = bins;
  } else {
    total.operands[0] = name == "minimum" ? graph_.apply(Op::negate, value) : value;
  }
  const int result = graph_.add(total);
  return {.value = {name == "minimum" ? graph_.apply(Op::negate, result) : result}, .place = function.place};
}

Expression Expressions::stored_in(const Declaration& target, const Expression& value) {
  if (target.is_on_host() && value.space) {
    refuse_at(value.place,
              "'{}' is one number, but this value has one for each {} point. Take its sum(), maximum() or minimum().",
              target.name, name_of(*value.space));
  }
  if (value.space && value.space != target.space) {
    refuse_at(value.place, "'{}' is {}, but this value is {}. Take {}() of it.", target.name, name_of(target.space),
              name_of(*value.space), target.space == Space::spectral ? "forward" : "backward");
  }
  if (value.is_complex && !target.is_complex) {
    refuse_at(value.place, "'{}' is real, but this value is complex. Take its re(), im(), abs() or abs2().",
              target.name);
  }
  return {with_all_parts(value.value, target.is_complex), target.is_complex,
          target.is_on_host() ? std::nullopt : std::optional(target.space)};
}

}  // namespace dtfft::detail
