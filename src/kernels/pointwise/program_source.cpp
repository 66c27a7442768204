#include "kernels/pointwise/program_source.hpp"

#include <fmt/format.h>

#include <bit>
#include <cmath>
#include <map>
#include <optional>
#include <set>

#include "kernels/compile/source_constants.hpp"
#include "kernels/pointwise/program_size.hpp"

namespace dtfft::detail {
namespace {

/// How each arithmetic Op is written, with its operands in order.
const std::map<Op, const char*> expression_forms{{Op::negate, "-{}"},
                                                 {Op::abs, "fabs({})"},
                                                 {Op::sqrt, "sqrt({})"},
                                                 {Op::exp, "exp({})"},
                                                 {Op::log, "log({})"},
                                                 {Op::sin, "sin({})"},
                                                 {Op::cos, "cos({})"},
                                                 {Op::tanh, "tanh({})"},
                                                 {Op::floor, "floor({})"},
                                                 {Op::add, "{} + {}"},
                                                 {Op::subtract, "{} - {}"},
                                                 {Op::multiply, "{} * {}"},
                                                 {Op::divide, "{} / {}"},
                                                 {Op::pow, "pow({}, {})"},
                                                 {Op::hypot, "hypot({}, {})"},
                                                 {Op::atan2, "atan2({}, {})"},
                                                 {Op::min, "min_or_nan({}, {})"},
                                                 {Op::max, "max_or_nan({}, {})"},
                                                 {Op::less, "Real({} < {})"},
                                                 {Op::less_equal, "Real({} <= {})"},
                                                 {Op::equal, "Real({} == {})"},
                                                 {Op::not_equal, "Real({} != {})"},
                                                 {Op::where, "{} != 0 ? {} : {}"}};

std::string value_text(int value) { return value == no_value ? "0" : fmt::format("v{}", value); }

std::string parts_text(Parts value) { return fmt::format("{{{}, {}}}", value_text(value.re), value_text(value.im)); }

std::string constant_text(double value) {
  if (std::isfinite(value)) {
    return fmt::format("Real({:a})", value);
  }
  return fmt::format("Real(__longlong_as_double({}LL))", std::bit_cast<std::int64_t>(value));
}

class ProgramText {
 public:
  explicit ProgramText(const PlacedProgram& placed)
      : placed_(placed), program_(*placed.program), uses_(program_.instructions.size()) {
    for (int value = 0; value < std::ssize(program_.instructions); ++value) {
      const Instruction& instruction = program_.instructions[value];
      for (const int operand : instruction.operands) {
        count_use(operand);
      }
      if (instruction.op == Op::sin || instruction.op == Op::cos) {
        ++waves_of_angle_[instruction.operands[0]];
      }
    }
  }

  [[nodiscard]] std::string declarations() const {
    const PlacedProgram::Strides strides = placed_.strides();
    const auto at_least_one = [](std::size_t count) { return std::max<std::size_t>(count, 1); };
    SourceConstants source;
    source.alias("Real", real_type(placed_.precision));
    source.alias("Value", "Complex<Real>");
    source.alias("Arguments",
                 fmt::format("ProgramArguments<{}, {}, {}>", at_least_one(program_.arrays.size()),
                             at_least_one(strides.distinct.size()), at_least_one(program_.numbers.size())));
    for (std::size_t i = 0; i < program_.arrays.size(); ++i) {
      const Program::Array& array = program_.arrays[i];
      source.alias(fmt::format("Array{}", i), fmt::format("ProgramArray<Real, {}, {}, {}, {}>", array.is_complex, i,
                                                          strides.of_array[i], array.axes));
    }
    source.integer("inputs", program_.inputs);
    source.integer("outputs", std::ssize(program_.outputs));
    source.integer("reductions", std::ssize(program_.reductions));
    source.integer("bins", bin_count(program_));
    source.flag("has_branches", has_branches(program_));
    source.flag("has_effects", has_effects(program_));
    return source.text() +
           fmt::format(
               "  struct Values {{ Value arrays[{0}]; Value fields[{1}]; Real reduced[{2}]; Real bins[{2}]; }};\n",
               at_least_one(program_.arrays.size()),
               at_least_one(std::max<std::size_t>(program_.inputs, program_.outputs.size())),
               at_least_one(program_.reductions.size()));
  }

  [[nodiscard]] std::string reductions() const {
    std::string list;
    Index bins = 0;
    for (const Program::Reduction& reduction : program_.reductions) {
      const char* const kind = reduction.op == Op::bins ? "bins" : (reduction.op == Op::sum ? "sum" : "maximum");
      list += fmt::format("{{Reduction::Kind::{}, {}, {}, {}}}, ", kind, reduction.first, reduction.count, bins);
      bins += reduction.op == Op::bins ? reduction.count : 0;
    }
    return fmt::format(
        "  static DTFFT_INLINE constexpr Reduction reduction(int i) {{\n"
        "    constexpr Reduction all[] = {{{}{{}}}};\n    return all[i];\n  }}\n",
        list);
  }

  [[nodiscard]] std::string load() const {
    return function("load", "Values", reads(std::vector(program_.instructions.size(), true)));
  }

  [[nodiscard]] std::string calculate() const {
    std::string body = statements(std::vector(program_.instructions.size(), true));
    for (std::size_t field = 0; field < program_.outputs.size(); ++field) {
      body += fmt::format("    values.fields[{}] = {};\n", field, parts_text(program_.outputs[field]));
    }
    for (const Program::Store& store : program_.stores) {
      body += fmt::format("    values.arrays[{}] = {};\n", store.array, parts_text(store.value));
    }
    for (std::size_t i = 0; i < program_.reductions.size(); ++i) {
      const Program::Reduction& reduction = program_.reductions[i];
      body += fmt::format("    values.reduced[{0}] = {1};\n    values.bins[{0}] = {2};\n", i,
                          value_text(reduction.value), value_text(reduction.bin));
    }
    return function("calculate", "Values", body);
  }

  [[nodiscard]] std::string store() const {
    std::string body;
    for (const Program::Store& store : program_.stores) {
      body += fmt::format("    Array{0}::write(arguments, site, values.arrays[{0}]);\n", store.array);
    }
    return function("store", "const Values", body);
  }

  /// `input(field)` gives a field that arrives.
  [[nodiscard]] std::string outputs() const {
    std::string text =
        "  template <int field, class Input>\n"
        "  static DTFFT_INLINE Value output(const Arguments& arguments, const Site& site, const Input& input) {\n"
        "    Values values;\n";
    for (std::size_t field = 0; field < program_.outputs.size(); ++field) {
      const std::vector<bool> needed = needed_for(program_, program_.outputs[field]);
      text += fmt::format("    if constexpr (field == {}) {{\n{}", field, reads(needed));
      for (const int input : sources(needed, Op::field)) {
        text += fmt::format("    values.fields[{0}] = input({0});\n", input);
      }
      text += fmt::format("{}    return {};\n    }}\n", statements(needed), parts_text(program_.outputs[field]));
    }
    return text + "  }\n";
  }

 private:
  void count_use(int value) {
    if (value != no_value) {
      ++uses_[value];
    }
  }

  static std::string function(const char* name, const char* values, const std::string& body) {
    return fmt::format(
        "  static DTFFT_INLINE void {}(const Arguments& arguments, const Site& site, {}& values) {{\n{}  }}\n", name,
        values, body);
  }

  /// The arrays, or the fields, that some instructions read.
  [[nodiscard]] std::set<int> sources(const std::vector<bool>& needed, Op op) const {
    std::set<int> found;
    for (std::size_t i = 0; i < needed.size(); ++i) {
      if (needed[i] && program_.instructions[i].op == op) {
        found.insert(program_.instructions[i].index);
      }
    }
    return found;
  }

  [[nodiscard]] std::string reads(const std::vector<bool>& needed) const {
    std::string text;
    for (const int array : sources(needed, Op::array)) {
      text += fmt::format("    values.arrays[{0}] = Array{0}::read(arguments, site);\n", array);
    }
    return text;
  }

  [[nodiscard]] std::string statements(const std::vector<bool>& needed) const {
    std::string text;
    for (int value = 0; value < std::ssize(needed); ++value) {
      if (!needed[value]) {
        continue;
      }
      text += fmt::format("    const Real v{} = {};\n", value, expression(program_.instructions[value]));
      if (shares_waves(value)) {
        text += fmt::format("    const Value circle{0} = on_unit_circle(v{0});\n", value);
      }
    }
    return text;
  }

  [[nodiscard]] bool shares_waves(int angle) const {
    const auto waves = waves_of_angle_.find(angle);
    return waves != waves_of_angle_.end() && waves->second == 2;
  }

  /// A sum of which one term is a product that no other instruction needs is rounded once. The compiler is not left to
  /// choose, so that the bits do not depend on where the code is inlined.
  [[nodiscard]] std::optional<std::string> fused_sum(const Instruction& sum) const {
    for (const int term : {0, 1}) {
      const Instruction& product = program_.instructions[sum.operands[term]];
      if (product.op == Op::multiply && uses_[sum.operands[term]] == 1) {
        const bool subtracts = sum.op == Op::subtract;
        return fmt::format("fma({}v{}, v{}, {}v{})", subtracts && term == 1 ? "-" : "", product.operands[0],
                           product.operands[1], subtracts && term == 0 ? "-" : "", sum.operands[1 - term]);
      }
    }
    return std::nullopt;
  }

  [[nodiscard]] std::string expression(const Instruction& in) const {
    const char* const part = in.part == 0 ? "re" : "im";
    switch (in.op) {
      case Op::constant:
        return constant_text(in.constant);
      case Op::number:
        return fmt::format("Real(arguments.numbers[{}])", in.index);
      case Op::coordinate:
        return fmt::format("coordinate<Real>(arguments.box.start[{0}] + site.index[{0}], {1}LL, {2}LL)", in.index,
                           in.last_positive, in.period);
      case Op::array:
        return fmt::format("values.arrays[{}].{}", in.index, part);
      case Op::field:
        return fmt::format("values.fields[{}].{}", in.index, part);
      default:
        return arithmetic(in);
    }
  }

  [[nodiscard]] std::string arithmetic(const Instruction& in) const {
    if ((in.op == Op::sin || in.op == Op::cos) && shares_waves(in.operands[0])) {
      return fmt::format("circle{}.{}", in.operands[0], in.op == Op::cos ? "re" : "im");
    }
    const std::string plain = fmt::format(fmt::runtime(expression_forms.at(in.op)), value_text(in.operands[0]),
                                          value_text(in.operands[1]), value_text(in.operands[2]));
    return (in.op == Op::add || in.op == Op::subtract ? fused_sum(in) : std::nullopt).value_or(plain);
  }

  const PlacedProgram& placed_;
  const Program& program_;
  std::vector<int> uses_;              ///< As an operand.
  std::map<int, int> waves_of_angle_;  ///< How many of its sine and its cosine are taken.
};

}  // namespace

std::string program_source(const PlacedProgram& placed, bool by_field) {
  const ProgramText text(placed);
  return "struct Formula {\n" + text.declarations() + text.reductions() + text.load() + text.calculate() +
         text.store() + (by_field ? text.outputs() : "") + "};\n";
}

}  // namespace dtfft::detail
