#include "plans/run/calls/formula_arguments.hpp"

#include "plans/schedule/memory/caller_arrays.hpp"
#include "support/names.hpp"

namespace dtfft::detail {
namespace {

ElementType type_of(const Problem& problem, const Declaration& declared) {
  if (declared.is_on_host() || problem.precision == Precision::float64) {
    return declared.is_complex ? ElementType::complex128 : ElementType::float64;
  }
  return declared.is_complex ? ElementType::complex64 : ElementType::float32;
}

const char* elements_text(ElementType type) {
  constexpr std::array names{"real single", "real double", "complex single", "complex double"};
  return names.at(static_cast<std::size_t>(type));
}

FormulaParameter::Role role_of(const Declaration& declared) {
  if (declared.is_on_host()) {
    return declared.type == Declaration::Type::bins ? FormulaParameter::Role::bins : FormulaParameter::Role::number;
  }
  return declared.axes.empty() ? FormulaParameter::Role::field : FormulaParameter::Role::table;
}

}  // namespace

Index needed_elements(const Problem& problem, const Spaces& spaces, const Declaration& declared) {
  if (declared.is_on_host()) {
    return declared.count;
  }
  if (declared.axes.empty()) {
    return spaces.layout(declared.space).size;
  }
  const Box box = declared_view(problem, spaces, declared, 0).box;
  Index elements = box.empty() ? 0 : 1;
  for (const int axis : declared.axes) {
    elements *= box.count[axis];
  }
  return elements;
}

std::vector<FormulaParameter> parameters_of(const Problem& problem, const Spaces& spaces, const FormulaGraph& formula) {
  std::vector<FormulaParameter> parameters;
  parameters.reserve(formula.declarations.size());
  for (const Declaration& declared : formula.declarations) {
    parameters.push_back({.name = declared.name,
                          .role = role_of(declared),
                          .space = declared.space,
                          .type = type_of(problem, declared),
                          .size = needed_elements(problem, spaces, declared),
                          .is_read = declared.is_read,
                          .is_written = declared.is_written});
  }
  return parameters;
}

void check_types(const Problem& problem, const FormulaGraph& formula, FormulaArguments arguments) {
  if (arguments.size() != formula.declarations.size()) {
    std::vector<std::string> names(formula.declarations.size());
    std::ranges::transform(formula.declarations, names.begin(), &Declaration::name);
    refuse("the call has {} arguments, but the formula declares {}. Give {}.", arguments.size(), names.size(),
           listed(names, " and "));
  }
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const Declaration& declared = formula.declarations[i];
    const FormulaArgument& given = arguments[i];
    if (given.value && declared.type != Declaration::Type::number) {
      refuse("the argument '{}' is one number, but the formula needs an array there.", declared.name);
    }
    if (declared.is_written && (given.value || given.is_const)) {
      refuse("the formula stores into '{}', but that argument cannot be written. Give {}.", declared.name,
             declared.type == Declaration::Type::number ? "a variable of type double" : "an array that is not const");
    }
    if (const ElementType needed = type_of(problem, declared); given.type && given.type != needed) {
      refuse("the argument '{}' has {} elements, but the formula needs {} ones.", declared.name,
             elements_text(*given.type), elements_text(needed));
    }
  }
}

}  // namespace dtfft::detail
