#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <dtfft/types.hpp>

namespace dtfft::detail {

/// What makes one real value. Complex arithmetic is spelt out in these.
enum class Op : std::uint8_t {
  // Without operands.
  constant,
  number,      ///< Number `index` of the call.
  coordinate,  ///< A point's global index on the axis `index`, less `period` if it is above `last_positive`.
  array,       ///< A `part` of the point's element in array `index`.
  field,       ///< A `part` of the point's element in the arriving field `index`.

  // With one.
  negate,
  abs,
  sqrt,
  exp,
  log,
  sin,
  cos,
  tanh,
  floor,

  // With two. A comparison gives 0 or 1, and `min` and `max` let a NaN through.
  add,
  subtract,
  multiply,
  divide,
  pow,
  hypot,
  atan2,
  min,
  max,
  less,
  less_equal,
  equal,
  not_equal,

  where,  ///< The second operand where the first is not 0, and otherwise the third.

  // These concern a whole space, so they occur in a formula's graph and in no Program. There, a `field` has a transform
  // as its operand, and a reduction has its Space as `index`.
  forward,  ///< Of a real and an imaginary part, as is the next.
  backward,
  sum,
  maximum,
  bins,  ///< Of a value and its bin, into `period` bins.
};

constexpr bool is_transform(Op op) { return op == Op::forward || op == Op::backward; }
constexpr bool is_reduction(Op op) { return op >= Op::sum; }
constexpr bool is_arithmetic(Op op) { return op >= Op::negate && op <= Op::where; }

/// Stands for an operand that there is not.
constexpr int no_value = -1;

/// A set of x, y and z, with bit 0 for x.
using Axes = unsigned;
constexpr Axes all_axes = 7;
constexpr Axes only_axis(int axis) { return 1U << axis; }

/// One value. Its operands are earlier values of the same list.
struct Instruction {
  Op op = Op::constant;
  std::array<int, 3> operands{no_value, no_value, no_value};
  int index = 0;
  int part = 0;  ///< 1 for the imaginary one.
  double constant = 0;
  Index last_positive = 0;
  Index period = 0;
  Axes axes = 0;  ///< Those along which it can change.
};

/// The values of a complex number. A real one has no `im`.
struct Parts {
  int re = no_value;
  int im = no_value;

  friend auto operator<=>(const Parts&, const Parts&) = default;
};

/// An arithmetic Op in double precision. It ignores the operands that it does not have.
double calculate(Op op, double a, double b, double c);

}  // namespace dtfft::detail
