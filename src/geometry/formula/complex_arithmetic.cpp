#include "geometry/formula/complex_arithmetic.hpp"

#include <cmath>

namespace dtfft::detail {
namespace {

/// Higher powers lose more to round-off by products than by logarithms.
constexpr double highest_multiplied_power = 64;

}  // namespace

int ComplexArithmetic::negated(int a) { return a == no_value ? no_value : graph_.apply(Op::negate, a); }

int ComplexArithmetic::sum(int a, int b) {
  if (a == no_value) {
    return b;
  }
  return b == no_value ? a : graph_.apply(Op::add, a, b);
}

int ComplexArithmetic::difference(int a, int b) {
  if (a == no_value) {
    return negated(b);
  }
  return b == no_value ? a : graph_.apply(Op::subtract, a, b);
}

int ComplexArithmetic::product(int a, int b) {
  return a == no_value || b == no_value ? no_value : graph_.apply(Op::multiply, a, b);
}

int ComplexArithmetic::quotient(int a, int b) { return a == no_value ? no_value : graph_.apply(Op::divide, a, b); }

Parts ComplexArithmetic::negate(Parts a) { return {negated(a.re), negated(a.im)}; }
Parts ComplexArithmetic::conj(Parts a) { return {a.re, negated(a.im)}; }
Parts ComplexArithmetic::add(Parts a, Parts b) { return {sum(a.re, b.re), sum(a.im, b.im)}; }
Parts ComplexArithmetic::subtract(Parts a, Parts b) { return {difference(a.re, b.re), difference(a.im, b.im)}; }

Parts ComplexArithmetic::multiply(Parts a, Parts b) {
  const int re_re = product(a.re, b.re);
  const int im_im = product(a.im, b.im);
  const int re_im = product(a.re, b.im);
  const int im_re = product(a.im, b.re);
  return {difference(re_re, im_im), sum(re_im, im_re)};
}

Parts ComplexArithmetic::divide(Parts a, Parts b) {
  if (b.im == no_value) {
    return {quotient(a.re, b.re), quotient(a.im, b.re)};
  }
  if (b.re == no_value) {
    return {quotient(a.im, b.im), negated(quotient(a.re, b.im))};
  }
  // Smith's method divides b by its larger part first, so that no square overflows, and b may be infinite.
  const int size_of_re = graph_.apply(Op::abs, b.re);
  const int im_is_larger = graph_.apply(Op::less, size_of_re, graph_.apply(Op::abs, b.im));
  const Parts by_size = where(im_is_larger, {b.im, b.re}, b);
  const int ratio = quotient(by_size.im, by_size.re);
  const int one = graph_.constant(1);
  const Parts numerator = multiply(a, conj(where(im_is_larger, {ratio, one}, {one, ratio})));
  return divide(numerator, {sum(by_size.re, product(by_size.im, ratio))});
}

Parts ComplexArithmetic::integer_power(Parts base, int exponent) {
  if (exponent < 0) {
    const Parts inverse = integer_power(base, -exponent);
    return divide({graph_.constant(1)}, inverse);
  }
  if (exponent <= 1) {
    return exponent == 0 ? Parts{graph_.constant(1)} : base;
  }
  const Parts root = integer_power(base, exponent / 2);
  const Parts square = multiply(root, root);
  return exponent % 2 == 0 ? square : multiply(square, base);
}

Parts ComplexArithmetic::power(Parts base, Parts exponent) {
  const std::optional<double> known = exponent.im == no_value ? graph_.constant_of(exponent.re) : std::nullopt;
  if (known && *known == std::floor(*known) && std::abs(*known) <= highest_multiplied_power) {
    return integer_power(base, static_cast<int>(*known));
  }
  if (base.im == no_value && exponent.im == no_value) {
    return {known == 0.5 ? graph_.apply(Op::sqrt, base.re) : graph_.apply(Op::pow, base.re, exponent.re)};
  }
  const int size = abs(base);
  const int im = or_zero(base.im);
  const Parts logarithm{graph_.apply(Op::log, size), graph_.apply(Op::atan2, im, or_zero(base.re))};
  const Parts result = exp(multiply(exponent, logarithm));
  return where(size, result, {graph_.apply(Op::pow, size, or_zero(exponent.re))});
}

Parts ComplexArithmetic::exp(Parts a) {
  const int size = graph_.apply(Op::exp, or_zero(a.re));
  if (a.im == no_value) {
    return {size};
  }
  return multiply({size}, {graph_.apply(Op::cos, a.im), graph_.apply(Op::sin, a.im)});
}

Parts ComplexArithmetic::where(int condition, Parts a, Parts b) {
  const auto choose = [&](int one, int other) {
    if (one == no_value && other == no_value) {
      return no_value;
    }
    const int chosen = or_zero(one);
    return graph_.apply(Op::where, condition, chosen, or_zero(other));
  };
  return {choose(a.re, b.re), choose(a.im, b.im)};
}

int ComplexArithmetic::abs(Parts a) {
  if (a.re == no_value || a.im == no_value) {
    return graph_.apply(Op::abs, sum(a.re, a.im));
  }
  return graph_.apply(Op::hypot, a.re, a.im);
}

int ComplexArithmetic::abs2(Parts a) {
  const int re_re = product(a.re, a.re);
  return sum(re_re, product(a.im, a.im));
}

int ComplexArithmetic::equal(Parts a, Parts b) {
  const auto same = [&](int one, int other) {
    const int first = or_zero(one);
    return graph_.apply(Op::equal, first, or_zero(other));
  };
  const int same_re = same(a.re, b.re);
  return product(same_re, same(a.im, b.im));
}

}  // namespace dtfft::detail
