// The C API of formulas.
#include <algorithm>
#include <dtfft/formula.hpp>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "bindings/c/boundary.hpp"
#include "support/fail.hpp"
#include "support/wording.hpp"

using namespace dtfft;
using namespace dtfft::detail::c_api;

struct dtfft_formula_s : Formula {
  dtfft_formula_s(dtfft_plan owner, const char* text)
      : Formula(*owner, text), plan(owner->lifetime), arguments(parameters().size()) {}

  std::weak_ptr<dtfft_plan_s> plan;
  std::vector<FormulaArgument> arguments;  ///< Room for those of a call, which must not allocate.
};

namespace {

dtfft_formula_s& formula_of(dtfft_formula formula) {
  if (formula == nullptr) {
    bad_argument("the formula is null: it was never created, or it has been destroyed.");
  }
  return *formula;
}

dtfft_plan_s& plan_of_formula(dtfft_formula formula) {
  const std::shared_ptr<dtfft_plan_s> plan = formula_of(formula).plan.lock();
  if (!plan) {
    detail::fail(ErrorCode::invalid_state,
                 "the plan of this formula has been destroyed. Keep it as long as its formulas.");
  }
  return *plan;
}

/// The C++ call checks the count too, but it takes a list of that length, and a wrong `count` may be negative or huge.
/// The caller's list may then be shorter than it says, so it is not read.
void take_arguments(dtfft_formula_s& formula, int count, void* const* arguments) {
  const std::vector<FormulaParameter>& parameters = formula.parameters();
  if (count != std::ssize(parameters)) {
    std::vector<std::string> names(parameters.size());
    std::ranges::transform(parameters, names.begin(), &FormulaParameter::name);
    detail::refuse("the call has {} arguments, but the formula declares {}. Give {}.", count, names.size(),
                   detail::listed(names, " and "));
  }
  std::copy_n(&need(arguments, "arguments"), count, formula.arguments.begin());
}

dtfft_parameter parameter_in_c(const FormulaParameter& parameter) {
  const bool is_single = parameter.type == ElementType::float32 || parameter.type == ElementType::complex64;
  const bool is_complex = parameter.type == ElementType::complex64 || parameter.type == ElementType::complex128;
  return {.name = parameter.name.c_str(),
          .size = parameter.size,
          .role = static_cast<dtfft_role>(parameter.role),
          .space = static_cast<dtfft_space>(parameter.space),
          .precision = is_single ? DTFFT_SINGLE : DTFFT_DOUBLE,
          .is_complex = is_complex ? 1 : 0,
          .is_read = parameter.is_read ? 1 : 0,
          .is_written = parameter.is_written ? 1 : 0};
}

}  // namespace

int dtfft_formula_create(dtfft_plan plan, const char* text, dtfft_formula* formula) {
  if (formula != nullptr) {
    *formula = nullptr;
  }
  return guarded([&] {
    check_or_refuse(plan_of(plan), &AnyPlan::refuse, [&] {
      need(text, "text");
      need(formula, "formula");
    });
    need(formula, "formula") = new dtfft_formula_s(plan, text);
  });
}

int dtfft_formula_run(dtfft_formula formula, int count, void* const* arguments) {
  return guarded([&] {
    check_or_refuse(plan_of_formula(formula), &AnyPlan::refuse, [&] { take_arguments(*formula, count, arguments); });
    formula->run(formula->arguments);
  });
}

int dtfft_formula_start(dtfft_formula formula, int count, void* const* arguments) {
  return guarded([&] {
    check_or_refuse(plan_of_formula(formula), &AnyPlan::refuse_start,
                    [&] { take_arguments(*formula, count, arguments); });
    formula->start(formula->arguments);
  });
}

int dtfft_formula_profile(dtfft_formula formula, int count, void* const* arguments, const char** text) {
  return guarded([&] {
    check_or_refuse(plan_of_formula(formula), &AnyPlan::refuse, [&] {
      take_arguments(*formula, count, arguments);
      need(text, "text");
    });
    give_profile(formula->profile(formula->arguments), text);
  });
}

int dtfft_formula_destroy(dtfft_formula* formula) {
  if (formula != nullptr) {
    delete std::exchange(*formula, nullptr);
  }
  return DTFFT_SUCCESS;
}

int dtfft_formula_describe(dtfft_formula formula, const char** text) {
  return guarded([&] { give_text(formula_of(formula).describe(), text); });
}

int dtfft_formula_parameter_count(dtfft_formula formula, int* count) {
  return guarded([&] { need(count, "count") = static_cast<int>(formula_of(formula).parameters().size()); });
}

int dtfft_formula_parameter(dtfft_formula formula, int index, dtfft_parameter* parameter) {
  return guarded([&] {
    const std::vector<FormulaParameter>& parameters = formula_of(formula).parameters();
    if (index < 0 || index >= std::ssize(parameters)) {
      detail::refuse("the formula has no parameter {}. Give an index from 0 to {}.", index, parameters.size() - 1);
    }
    need(parameter, "parameter") = parameter_in_c(parameters[index]);
  });
}

int dtfft_formula_plan(dtfft_formula formula, dtfft_plan* plan) {
  return guarded([&] { need(plan, "plan") = &plan_of_formula(formula); });
}
