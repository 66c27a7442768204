#pragma once

#include "geometry/formula/value_graph.hpp"

namespace dtfft::detail {

/// Spells out arithmetic on real and complex numbers in the values of a graph. An imaginary number may lack its `re`,
/// as a real one lacks its `im`, so that no work goes into zeros.
class ComplexArithmetic {
 public:
  explicit ComplexArithmetic(ValueGraph& graph) : graph_(graph) {}

  /// A part, or a constant 0 if it is missing.
  int or_zero(int part) { return part == no_value ? graph_.constant(0) : part; }

  Parts negate(Parts a);
  Parts conj(Parts a);
  Parts add(Parts a, Parts b);
  Parts subtract(Parts a, Parts b);
  Parts multiply(Parts a, Parts b);
  Parts divide(Parts a, Parts b);
  Parts power(Parts base, Parts exponent);
  Parts exp(Parts a);
  Parts where(int condition, Parts a, Parts b);

  int abs(Parts a);
  int abs2(Parts a);
  int equal(Parts a, Parts b);

 private:
  int negated(int a);
  int sum(int a, int b);
  int difference(int a, int b);
  int product(int a, int b);
  int quotient(int a, int b);
  Parts integer_power(Parts base, int exponent);

  ValueGraph& graph_;
};

}  // namespace dtfft::detail
