#pragma once

#include <cstdint>

#include "geometry/formula/instruction.hpp"
#include "kernels/fft/cpu/tile_kernels.hpp"

// A CPU has no compiler at run time, so it interprets a Program. A **strip** is a few dozen Numbers of one value, and
// each instruction is a tight loop over a strip. As with tiles, this file is plain data for kernels that are compiled
// once per instruction set.
//
// An instruction finds its operands wherever an FFT has left them. The functions come from xsimd for ordinary arguments
// and from the standard library for the others, so no lane depends on its neighbours.
namespace dtfft::detail::cpu {

constexpr Index longest_strip = 64;
constexpr int most_strip_operands = 4;

/// On the operands a, b, c and d. Each product is rounded, so joining operations never changes a result.
enum class StripOp : std::uint8_t {
  copy,
  plus_zero,  ///< Makes a zero positive.
  negate,
  abs,
  add,
  subtract,
  multiply,
  divide,
  min,
  max,
  less,
  less_equal,
  equal,
  not_equal,
  where,
  product_plus,           ///< a b + c
  product_minus,          ///< a b - c
  minus_product,          ///< c - a b
  product_plus_product,   ///< a b + c d
  product_minus_product,  ///< a b - c d
  complex_product,        ///< The same, with a d + c b as a second result.
  function,               ///< Of a and b. One that takes a single argument ignores b.

  // These have no result. They take b into the totals, in the lanes where a is not 0.
  sum,
  maximum,
  bins,  ///< Into bin c.
};

/// Replaces `count` reals by a function of them and of `others`. Both have room for whole vectors of any kind.
using StripFunction = void (*)(void* reals, const void* others, Index count);

/// Where an operand or a result has its Numbers, in bytes from the start of a thread's scratch memory.
struct StripPlace {
  Index offset = 0;
  Index round_bytes = 0;                 ///< What each round adds to the offset.
  const std::uint32_t* table = nullptr;  ///< What each point adds.
  bool is_reused = false;                ///< Each strip begins the table again.
};

struct StripInstruction {
  StripOp op = StripOp::copy;
  StripPlace operands[most_strip_operands]{};
  StripPlace result{};
  StripPlace second_result{};
  StripFunction function = nullptr;
  Index first_total = 0;
  Index totals = 0;
};

/// Runs some instructions on so many `points`, one strip after another.
struct StripCall {
  const StripInstruction* first;
  const StripInstruction* end;
  Index points;
  Index strip;  ///< Its points.
  std::byte* scratch;
  Index round;
  double* totals;
};

using StripKernel = void (*)(const StripCall&, Lookahead&);

// The builds of the kernels: each is a file with its own compiler flags.
StripKernel avx512_strip_kernel(Precision precision);
StripKernel avx2_strip_kernel(Precision precision);
StripKernel portable_strip_kernel(Precision precision);
StripKernel single_lane_strip_kernel(Precision precision);

/// AVX-512 takes those of AVX2, and so gets the same bits.
StripFunction avx2_strip_function(Op op, Precision precision);
StripFunction portable_strip_function(Op op, Precision precision);

}  // namespace dtfft::detail::cpu
