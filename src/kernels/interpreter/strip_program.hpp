#pragma once

#include <array>
#include <vector>

#include "geometry/formula/program.hpp"
#include "kernels/interpreter/strip_code.hpp"

namespace dtfft::detail::cpu {

/// Where a StripProgram has a value.
struct Home {
  enum class Kind : std::uint8_t {
    none,
    given,       ///< The value `index` of the Program, which has no operands.
    has_line,    ///< 1 in the lanes that hold a line, and 0 in the others.
    line_value,  ///< One Number for each tile.
    strip,
    output,  ///< A `part` of the leaving field `index`.
    store,   ///< The same of a Store.
  };

  Kind kind = Kind::none;
  int index = 0;
  int part = 0;

  friend bool operator==(const Home&, const Home&) = default;
};

struct StripStep {
  StripOp op = StripOp::copy;
  std::array<Home, most_strip_operands> operands{};
  Home result{};
  Home second_result{};
  Op function = Op::constant;
  int reduction = no_value;
};

/// A Program for lines along one axis, with its operations joined where they can be, and a Home for each value.
struct StripProgram {
  std::vector<StripStep> for_lines;  ///< What does not change along a line.
  std::vector<StripStep> for_points;
  int line_values = 0;
  int strips = 0;  ///< Values whose lifetimes do not meet share one.
};

StripProgram strip_program(const Program& program, int axis);

}  // namespace dtfft::detail::cpu
