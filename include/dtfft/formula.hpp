#pragma once

#include <dtfft/export.h>

#include <array>
#include <complex>
#include <concepts>
#include <cstddef>
#include <dtfft/any_plan.hpp>
#include <initializer_list>
#include <iterator>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace dtfft {

namespace detail {
struct FormulaState;
}

enum class ElementType { float32, float64, complex64, complex128 };

/// One name that a formula declares.
struct FormulaParameter {
  /// Fields and tables lie on the plan's device. Numbers and bins are doubles in host memory.
  enum class Role { field, table, number, bins };

  std::string name;
  Role role = Role::field;
  Space space = Space::physical;  ///< Of a field or a table.
  ElementType type = ElementType::float64;
  Index size = 0;  ///< The elements that it has on this rank.
  bool is_read = false;
  bool is_written = false;
};

// NOLINTBEGIN(google-explicit-constructor,bugprone-forwarding-reference-overload): callers pass their own arrays.

/// What a call gives for one declared name. The formula checks as much as is known: the type of a pointer, and also the
/// size of an array with data() and size().
struct FormulaArgument {
  const void* data = nullptr;
  Index size = -1;
  std::optional<ElementType> type{};
  bool is_const = false;
  std::optional<double> value{};  ///< A number that stands in place of `data`.

  FormulaArgument() = default;
  FormulaArgument(std::nullptr_t) {}

  template <class T>
  FormulaArgument(T* pointer) : data(pointer), type(type_of<std::remove_const_t<T>>()), is_const(std::is_const_v<T>) {}

  template <class Array>
  requires requires(Array& array) {
    std::data(array);
    std::size(array);
  } && std::is_class_v<std::remove_reference_t<Array>> FormulaArgument(Array&& array)
      : FormulaArgument(std::data(array)) {
    size = static_cast<Index>(std::size(array));
  }

  /// A variable of type double can take a result. Any other number is only read.
  template <class Number>
  requires std::is_arithmetic_v<std::remove_reference_t<Number>> FormulaArgument(Number&& number) {
    if constexpr (std::same_as<Number, double&>) {
      *this = FormulaArgument(std::span(&number, 1));
    } else {
      value = static_cast<double>(number);
    }
  }

 private:
  template <class T>
  static constexpr std::optional<ElementType> type_of() {
    if constexpr (std::same_as<T, float> || std::same_as<T, double>) {
      return std::same_as<T, float> ? ElementType::float32 : ElementType::float64;
    } else if constexpr (std::same_as<T, std::complex<float>> || std::same_as<T, std::complex<double>>) {
      return std::same_as<T, std::complex<float>> ? ElementType::complex64 : ElementType::complex128;
    } else {
      static_assert(std::is_void_v<T>, "elements are float, double or std::complex. Pass others as a void pointer");
      return std::nullopt;
    }
  }
};

/// The arguments of a call, in the order of their declarations: `{u, v, 0.5}`, or a container of FormulaArgument.
class FormulaArguments : public std::span<const FormulaArgument> {
 public:
  using std::span<const FormulaArgument>::span;
  FormulaArguments(std::initializer_list<FormulaArgument> list) : span(list.begin(), list.size()) {}
};

// NOLINTEND(google-explicit-constructor,bugprone-forwarding-reference-overload)

/// Transforms and the pointwise work between them, as one operation of a plan. docs/formulas.md has the language.
///
/// Its calls are calls of the plan, and follow the rules of AnyPlan. It may be destroyed at any time, also after the
/// plan, and waits for no other rank then.
class DTFFT_API Formula {
 public:
  /// Compiles a text, which is the same on all ranks. The plan's workspace grows to what it needs. Collective.
  Formula(AnyPlan& plan, std::string_view text);

  [[nodiscard]] const std::vector<FormulaParameter>& parameters() const;

  /// On a GPU it is ordered on the plan's stream, and waits for that only if it reduces. Collective.
  void run(FormulaArguments arguments) const;

  /// The same as `run({arguments...})`.
  template <class... Given>
  void operator()(Given&&... arguments) const {
    const std::array<FormulaArgument, sizeof...(Given)> list{FormulaArgument(std::forward<Given>(arguments))...};
    run(list);
  }

  /// The plan's wait() or test() does the rest. Numbers that are only read need not be kept until then. Collective.
  void start(FormulaArguments arguments) const;

  /// As run(), but waits for every step and times it. Collective.
  [[nodiscard]] std::vector<StepTime> profile(FormulaArguments arguments) const;

  /// The plan's choices, and this rank's steps. The name of each shows what is fused in it.
  [[nodiscard]] Report report() const;
  [[nodiscard]] std::string describe() const;

 private:
  [[nodiscard]] const detail::FormulaState& state() const;
  [[nodiscard]] detail::PlanState& plan() const;

  std::shared_ptr<const detail::FormulaState> state_;
};

/// The parameters that a Formula would have on the rank that explain() reports on. It needs no MPI and no GPU.
DTFFT_API std::vector<FormulaParameter> explain_parameters(const Dims& dims, Kind kind, Precision precision,
                                                           const Options& options, const Machine& machine,
                                                           std::string_view formula);

}  // namespace dtfft
