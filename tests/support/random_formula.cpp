#include "support/random_formula.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "support/bricks.hpp"
#include "support/job.hpp"

namespace dtfft::test {
namespace {

long double largest(const Values& values) {
  long double size = 0;
  for (const Value& value : values.data) {
    size = std::max(size, std::abs(value));
  }
  return size;
}

Term uniform(std::string text, Value value, bool is_complex = false, long double error = 0) {
  return {std::move(text), std::nullopt, is_complex, {{1, 1, 1}, 1, {value}}, error};
}

using Operands = std::array<Value, 3>;

/// A function whose derivatives are at most `slope`, while its operands are at most 1.
struct Rule {
  const char* text;
  enum class Takes { any, real, exact } takes;
  enum class Gives { like_operands, real, complex } gives;
  long double slope;
  Value (*value)(const Operands& of);
};

const std::vector<Rule>& rules() {
  using enum Rule::Takes;
  constexpr auto same = Rule::Gives::like_operands;
  constexpr auto reals = Rule::Gives::real;
  constexpr auto complexes = Rule::Gives::complex;
  using V = const Operands&;
  static const std::vector<Rule> all{
      {"{0} + {1}", any, same, 1, [](V v) { return v[0] + v[1]; }},
      {"{0} - {1}*{2}", any, same, 1, [](V v) { return v[0] - v[1] * v[2]; }},
      {"{0}*{1}", any, same, 1, [](V v) { return v[0] * v[1]; }},
      {"{0}*{1} - {2}*{0}", any, same, 2, [](V v) { return v[0] * v[1] - v[2] * v[0]; }},
      {"{0} / (3 + {1})", any, same, 1, [](V v) { return v[0] / (3.0L + v[1]); }},
      {"-{0}^2 + {1}**3", any, same, 3, [](V v) { return v[1] * v[1] * v[1] - v[0] * v[0]; }},
      {"(3 + {0})^-2", any, same, 1, [](V v) { return 1.0L / ((3.0L + v[0]) * (3.0L + v[0])); }},
      {"(2 + {0})^{1}", any, same, 5, [](V v) { return std::pow(2.0L + v[0], v[1]); }},
      {"conj({0}) * {1}", any, same, 1, [](V v) { return std::conj(v[0]) * v[1]; }},
      {"exp({0})", any, same, 3, [](V v) { return std::exp(v[0]); }},
      {"i*{0} + {1}", any, complexes, 1, [](V v) { return Value(0, 1) * v[0] + v[1]; }},
      {"exp(i*pi*{0})", real, complexes, 4, [](V v) { return std::polar(1.0L, M_PIl * v[0].real()); }},
      {"abs({0})", any, reals, 1, [](V v) { return Value(std::abs(v[0])); }},
      {"abs2({0})", any, reals, 2, [](V v) { return Value(std::norm(v[0])); }},
      {"re({0}) - im({1})", any, reals, 1, [](V v) { return Value(v[0].real() - v[1].imag()); }},
      {"sqrt(2 + {0})", real, reals, 1, [](V v) { return std::sqrt(2.0L + v[0]); }},
      {"log(2 + {0})", real, reals, 1, [](V v) { return std::log(2.0L + v[0]); }},
      {"sin(3*{0}) * cos({1})", real, reals, 3, [](V v) { return std::sin(3.0L * v[0]) * std::cos(v[1]); }},
      {"tanh(2*{0})", real, reals, 2, [](V v) { return std::tanh(2.0L * v[0]); }},
      {"max({0}, min({1}, {2}))", real, reals, 1,
       [](V v) { return Value(std::max(v[0].real(), std::min(v[1].real(), v[2].real()))); }},
      {"floor(4*{0})", exact, reals, 1, [](V v) { return Value(std::floor(4 * v[0].real())); }},
      {"where({0} > 0, {1}, {2})", exact, same, 1, [](V v) { return v[0].real() > 0 ? v[1] : v[2]; }},
      {"where({0} != 0, {1}/where({0} == 0, 0, 2), 0)", exact, same, 1,
       [](V v) { return v[0].real() != 0 ? v[1] / 2.0L : 0; }},
      {"({0} <= 0.25) * {1} + ({0} >= 0.25) - ({0} < 0)", exact, same, 1,
       [](V v) {
         const long double a = v[0].real();
         return (a <= 0.25 ? v[1] : 0) + Value((a >= 0.25 ? 1 : 0) - (a < 0 ? 1 : 0));
       }},
  };
  return all;
}

class FormulaDraw {
 public:
  FormulaDraw(const Problem& problem, std::uint64_t seed) : problem_(problem), random_(seed) {}

  RandomFormula formula() && {
    for (Index count = random_.between(2, 6); count > 0; --count) {
      declare();
    }
    for (Index count = random_.between(1, 5); count > 0; --count) {
      add_step();
    }
    store(drawn(some_space(), 1));
    return std::move(formula_);
  }

 private:
  Space some_space() { return random_.one_in(2) ? Space::physical : Space::spectral; }
  std::string new_name() { return fmt::format("v{}", names_++); }
  void say(const std::string& statement) { formula_.text += statement + (random_.one_in(4) ? "; " : "\n"); }

  /// A float, so that it is exact in either precision.
  long double number() { return static_cast<float>(0.7 * random_.real()); }

  [[nodiscard]] Values over(Space space, const std::function<Value(const Triple&)>& value) const {
    Values values{problem_.extents(space)};
    dense_layout({}, values.extents).for_each([&](Cell c) { values.data[c.index] = value({c.x, c.y, c.z}); });
    return values;
  }

  std::size_t declare_field(Space space, bool is_complex) {
    const Values values = over(space, [&](const Triple& /*at*/) {
      const long double re = number();
      return Value(re, is_complex ? number() : 0);
    });
    const bool says_real = !is_complex && problem_.is_complex(space);
    formula_.arguments.push_back({DrawnArgument::Type::field, {new_name(), space, is_complex, values}});
    say(fmt::format("{} {}{}", to_string(space), says_real ? "real " : "", formula_.arguments.back().before.text));
    return formula_.arguments.size() - 1;
  }

  void declare_table(Space space) {
    const bool is_local = random_.one_in(2);
    std::vector<int> axes{0, 1, 2};
    axes.resize(problem_.dims.size());
    random_.shuffle(axes);
    axes.resize(is_local ? random_.between(1, std::ssize(axes)) : 1);
    const Values entries = over(space, [&](const Triple& /*at*/) { return number(); });
    const Values values = over(space, [&](const Triple& at) {
      Triple kept{};
      std::ranges::for_each(axes, [&](int axis) { kept[axis] = at[axis]; });
      return entries.data[entries.index(kept, 0)];
    });
    const auto type = is_local ? DrawnArgument::Type::local_table : DrawnArgument::Type::table;
    formula_.arguments.push_back({.type = type, .before = {new_name(), space, false, values}, .axes = axes});
    std::vector<char> letters(axes.size());
    std::ranges::transform(axes, letters.begin(), [](int axis) { return "xyz"[axis]; });
    say(fmt::format("{} real {}[{}{}]", to_string(space), formula_.arguments.back().before.text,
                    is_local ? "local " : "", fmt::join(letters, ", ")));
  }

  void declare_number() {
    formula_.arguments.push_back({DrawnArgument::Type::number, uniform(new_name(), number())});
    say("number " + formula_.arguments.back().before.text);
  }

  void declare() {
    const Space space = some_space();
    if (random_.one_in(5)) {
      declare_number();
    } else if (random_.one_in(5)) {
      declare_table(space);
    } else {
      declare_field(space, problem_.is_complex(space) && !random_.one_in(5));
    }
    known_.push_back(formula_.arguments.back().before);
  }

  [[nodiscard]] Index modes(int axis) const {
    return problem_.options.modes.empty() ? problem_.dims[axis] : problem_.options.modes[axis];
  }

  Term coordinate(Space space) {
    const auto axis = static_cast<int>(random_.between(0, std::ssize(problem_.dims) - 1));
    const Transform transform = problem_.transform(axis);
    const bool wraps = space == Space::spectral && (transform == Transform::dft || transform == Transform::r2hc);
    return {fmt::format("{}{}", space == Space::spectral ? "k" : "", "xyz"[axis]), space, false,
            over(space, [&](const Triple& at) { return wraps ? wavenumber(at[axis], modes(axis)) : at[axis]; })};
  }

  /// The same with values of at most 1. A power of 2 adds no error.
  static Term bounded(Term term) {
    const long double size = largest(term.values);
    if (size > 1) {
      const long double divisor = std::exp2(std::ceil(std::log2(size)));
      term.text = fmt::format("({} / {})", term.text, static_cast<double>(divisor));
      term.error /= divisor;
      std::ranges::for_each(term.values.data, [&](Value& value) { value /= divisor; });
    }
    return term;
  }

  static Term real_part(Term term) {
    if (std::exchange(term.is_complex, false)) {
      term.text = "re(" + term.text + ")";
      std::ranges::for_each(term.values.data, [](Value& value) { value.imag(0); });
    }
    return term;
  }

  /// A name or a coordinate. Later names are the more likely, so that transforms build on each other.
  Term leaf(Space space, bool is_exact, bool has_space) {
    for (auto term = known_.rbegin(); term != known_.rend(); ++term) {
      const bool lies_there = term->space ? term->space == space : !has_space;
      if (lies_there && (!is_exact || term->error == 0) && random_.one_in(2)) {
        return *term;
      }
    }
    return coordinate(space);
  }

  Term drawn(Space space, int depth) {
    if (depth == 0 || random_.one_in(4)) {
      return leaf(space, false, true);
    }
    const Rule rule = random_.pick(rules());
    const std::string_view text = rule.text;
    std::vector<Term> operands;
    for (const char* place : {"{0}", "{1}", "{2}"}) {
      if (text.find(place) == std::string_view::npos) {
        break;
      }
      const bool is_exact = rule.takes == Rule::Takes::exact && operands.empty();
      const bool is_leaf = is_exact || (!operands.empty() && random_.one_in(2));
      const Term operand = bounded(is_leaf ? leaf(space, is_exact, operands.empty()) : drawn(space, depth - 1));
      operands.push_back(is_exact || rule.takes == Rule::Takes::real ? real_part(operand) : operand);
    }
    return applied(rule, operands);
  }

  static Term applied(const Rule& rule, std::vector<Term> operands) {
    Term result = operands[0];
    result.error = 4 * rule.slope;
    result.is_complex = rule.gives == Rule::Gives::complex;
    for (const Term& operand : operands) {
      result.error += rule.slope * operand.error;
      result.is_complex |= operand.is_complex && rule.gives == Rule::Gives::like_operands;
    }
    operands.resize(3, operands[0]);
    for (std::size_t i = 0; i < result.values.data.size(); ++i) {
      const auto at = [&](int which) { return operands[which].values.data[operands[which].space ? i : 0]; };
      result.values.data[i] = rule.value({at(0), at(1), at(2)});
    }
    const std::string text = fmt::format(fmt::runtime(rule.text), operands[0].text, operands[1].text, operands[2].text);
    result.text = fmt::format("({})", text);
    return result;
  }

  /// How much a transform magnifies errors that are spread over all points.
  [[nodiscard]] long double gain(bool goes_forward) const {
    long double period = 1;
    for (int axis = 0; axis < std::ssize(problem_.dims); ++axis) {
      const Transform transform = problem_.transform(axis);
      const bool is_periodic = transform == Transform::dft || transform == Transform::r2hc;
      period *= transform == Transform::none ? 1 : problem_.dims[axis] * (is_periodic ? 1 : 2);
    }
    const Normalize normalize = problem_.options.normalize;
    if (normalize == Normalize::ortho) {
      return 1;
    }
    const bool scales = normalize == (goes_forward ? Normalize::forward : Normalize::backward);
    return scales ? 1 / std::sqrt(period) : std::sqrt(period);
  }

  [[nodiscard]] Term transformed(Term term) const {
    const bool goes_forward = term.space == Space::physical;
    term = problem_.is_complex(term.space.value()) ? term : real_part(term);
    const Space to = goes_forward ? Space::spectral : Space::physical;
    const Values values = goes_forward ? direct_forward(problem_, term.values) : direct_backward(problem_, term.values);
    const long double size = largest(term.values);
    const long double error = 2 * gain(goes_forward) * (term.error + 8 * size) + 8 * largest(values);
    return {fmt::format("{}({})", goes_forward ? "forward" : "backward", term.text), to, problem_.is_complex(to),
            values, error + (size > 0 ? largest(values) * term.error / size : 0)};
  }

  void name(Term term) {
    const std::string name = new_name();
    say(name + " = " + term.text);
    term.text = name;
    known_.push_back(std::move(term));
  }

  void assign(std::size_t index, Term term) {
    DrawnArgument& argument = formula_.arguments[index];
    say(argument.before.text + " = " + term.text);
    term.text = argument.before.text;
    term.is_complex = argument.before.is_complex;
    std::erase_if(known_, [&](const Term& known) { return known.text == term.text; });
    argument.after = term;
    if (argument.type != DrawnArgument::Type::bins) {
      known_.push_back(std::move(term));
    }
  }

  /// Into a new field, or over one that is there.
  void store(const Term& term) {
    const Space space = term.space.value();
    std::optional<std::size_t> target;
    for (std::size_t i = 0; i < formula_.arguments.size(); ++i) {
      const DrawnArgument& argument = formula_.arguments[i];
      const bool suits = argument.type == DrawnArgument::Type::field && argument.before.space == space;
      target = suits && random_.one_in(3) ? i : target;
    }
    const std::size_t index = target ? *target : declare_field(space, problem_.is_complex(space));
    assign(index, formula_.arguments[index].before.is_complex ? term : real_part(term));
  }

  [[nodiscard]] Values weights(Space space) const {
    const bool is_halved = space == Space::spectral && problem_.kind == Kind::r2c;
    return over(space, [&](const Triple& at) { return is_halved ? half_spectrum_weight(at[0], modes(0)) : 1; });
  }

  void reduce(const Term& term) {
    const auto function = random_.pick<std::string>({"sum", "sum", "maximum", "minimum"});
    const Values weight = weights(term.space.value());
    long double total = function == "sum" ? 0 : term.values.data[0].real();
    for (std::size_t i = 0; i < weight.data.size(); ++i) {
      const long double value = term.values.data[i].real();
      if (function == "sum") {
        total += weight.data[i].real() * value;
      } else {
        total = function == "maximum" ? std::max(total, value) : std::min(total, value);
      }
    }
    const long double error = function == "sum" ? sum_error(term) : term.error;
    declare_number();
    assign(formula_.arguments.size() - 1, uniform(fmt::format("{}({})", function, term.text), total, false, error));
    formula_.feeds_sums_back |= function == "sum";
    if (random_.one_in(3)) {
      const Term reduced = bounded(known_.back());
      declare_number();
      assign(formula_.arguments.size() - 1, applied(rules()[2], {reduced, reduced}));
    }
  }

  static long double sum_error(const Term& term) {
    return 2 * static_cast<long double>(term.values.data.size()) * (term.error + 4 * largest(term.values));
  }

  void fill_bins(const Term& term) {
    const Index count = random_.between(1, 5);
    const Term index = bounded(real_part(leaf(term.space.value(), true, true)));
    const Values weight = weights(term.space.value());
    Values bins{{count, 1, 1}};
    formula_.arguments.push_back({DrawnArgument::Type::bins, {new_name(), std::nullopt, false, bins}});
    say(fmt::format("number {}[{}]", formula_.arguments.back().before.text, count));
    for (std::size_t i = 0; i < weight.data.size(); ++i) {
      if (const auto bin = static_cast<Index>(std::floor(8 * index.values.data[i].real())); bin >= 0 && bin < count) {
        bins.data[bin] += weight.data[i] * term.values.data[i];
      }
    }
    assign(formula_.arguments.size() - 1,
           {fmt::format("bins(8*{}, {})", index.text, term.text), std::nullopt, false, bins, sum_error(term)});
  }

  /// Transforms some fields, and does something with the results.
  void add_step() {
    const Space from = random_.one_in(4) ? some_space() : known_.back().space.value_or(Space::physical);
    const Space to = from == Space::physical ? Space::spectral : Space::physical;
    std::vector<Term> fields;
    for (Index count = random_.between(random_.one_in(6) ? 0 : 1, 3); count > 0; --count) {
      fields.push_back(transformed(drawn(from, static_cast<int>(random_.between(0, 2)))));
    }
    const bool stores_all = random_.one_in(5);
    for (const Term& field : fields) {
      if (stores_all) {
        store(field);
      } else {
        name(field);
      }
    }
    if (random_.one_in(4)) {
      reduce(real_part(drawn(to, 1)));
    }
    if (random_.one_in(6)) {
      fill_bins(real_part(drawn(to, 1)));
    }
    if (!stores_all && random_.one_in(2)) {
      store(drawn(to, 2));
    }
  }

  const Problem& problem_;
  Random random_;
  RandomFormula formula_;
  std::vector<Term> known_;  ///< What each name holds now.
  int names_ = 0;
};

}  // namespace

RandomFormula random_formula(const Problem& problem, std::uint64_t seed) {
  return FormulaDraw(problem, seed).formula();
}

}  // namespace dtfft::test
