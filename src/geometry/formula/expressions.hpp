#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "geometry/formula/complex_arithmetic.hpp"
#include "geometry/formula/formula_graph.hpp"
#include "geometry/formula/tokens.hpp"

namespace dtfft::detail {

/// What a piece of a formula's text means.
struct Expression {
  Parts value;
  bool is_complex = false;
  std::optional<Space> space{};  ///< None if it is the same at all points.
  TextPlace place{};             ///< Where it begins.
};

/// The operators, functions and built-in names of formulas. It checks types and spaces, and adds values to the graph.
class Expressions {
 public:
  explicit Expressions(FormulaGraph& formula) : formula_(formula), graph_(formula.values), arithmetic_(graph_) {}

  static bool is_built_in(std::string_view name);
  static bool is_function(std::string_view name);
  static bool is_reducing(std::string_view function);

  Expression literal(const Token& number);
  Expression built_in(const Token& name);

  /// What a declared name holds when the call begins.
  Expression argument(int index);

  Expression negated(const Token& minus, const Expression& a);
  Expression binary(const Token& symbol, const Expression& a, const Expression& b);
  Expression call(const Token& function, std::span<const Expression> arguments);

  /// The same for a function that reduces, into so many `bins` if it is that one.
  Expression reduction(const Token& function, std::span<const Expression> arguments, Index bins);

  /// An Expression as a declared name holds it. Throws if it cannot.
  Expression stored_in(const Declaration& target, const Expression& value);

 private:
  Expression coordinate(const Token& name);
  Expression transformed(const Token& function, const Expression& a);
  int compared(const Token& symbol, const Expression& a, const Expression& b);
  static int real(const Token& user, const Expression& a);
  int half_spectrum_weighted(int value, Space space);
  Parts with_all_parts(Parts value, bool is_complex);

  FormulaGraph& formula_;
  ValueGraph& graph_;
  ComplexArithmetic arithmetic_;
};

}  // namespace dtfft::detail
