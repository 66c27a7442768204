#pragma once

#include <cmath>
#include <limits>
#include <numbers>
#include <type_traits>
#include <xsimd/xsimd.hpp>

#include "kernels/fft/cpu/lanes.hpp"
#include "kernels/interpreter/strip_code.hpp"

namespace dtfft::detail::cpu {

/// The StripFunctions. xsimd takes the ordinary arguments, for which it is right to a few units in the last place, and
/// the standard library takes the others one by one. Neither looks at a lane's neighbours. `Build` is as in StripLoops.
template <class Build, class Real>
class StripFunctions {
 public:
  static StripFunction of(Op op) {
    switch (op) {
      case Op::sqrt:
        return run<Op::sqrt>;
      case Op::floor:
        return run<Op::floor>;
      case Op::exp:
        return run<Op::exp>;
      case Op::log:
        return run<Op::log>;
      case Op::sin:
        return run<Op::sin>;
      case Op::cos:
        return run<Op::cos>;
      case Op::tanh:
        return run<Op::tanh>;
      case Op::pow:
        return run<Op::pow>;
      case Op::hypot:
        return run<Op::hypot>;
      case Op::atan2:
        return run<Op::atan2>;
      default:
        return nullptr;
    }
  }

 private:
  using Batch = xsimd::batch<Real>;
  using Mask = typename Batch::batch_bool_type;

  struct Estimate {
    Batch value;
    Mask is_right;
  };

  static constexpr bool is_single = std::is_same_v<Real, float>;
  static constexpr Real pi = std::numbers::pi_v<Real>;

  /// Between these, a square neither overflows nor loses digits.
  static constexpr Real tiny = is_single ? 0x1p-50 : 0x1p-480;
  static constexpr Real huge = 1 / tiny;

  /// Below this, exp() gives a normal number either way.
  static constexpr Real largest_exponent = is_single ? 87 : 708;

  /// The error of a power grows with its exponent and its logarithm.
  static constexpr Real largest_power = 4;
  static constexpr Real largest_logarithm = 16;

  /// π in parts that are so short that their products with the half turns of an angle up to `largest_angle` are exact.
  static constexpr Real largest_angle = is_single ? 6e3 : 5e7;
  // NOLINTBEGIN(modernize-use-std-numbers)
  static constexpr Real parts_of_pi[] = {
      is_single ? 0x1.92p+1 : 0x1.921fb54p+1, is_single ? 0x1.fb4p-11 : 0x1.10b461p-29,
      is_single ? 0x1.444p-23 : 0x1.a62633p-57, is_single ? 0x1.68c234p-38 : 0x1.45c06e0e68948p-85};
  // NOLINTEND(modernize-use-std-numbers)

  static Mask is_moderate(const Batch& size) { return (size > Batch(tiny)) & (size < Batch(huge)); }

  /// xsimd chooses how to reduce an angle by the largest of all lanes. So it gets only those that need no choice.
  template <bool is_cosine>
  static Estimate sine(const Batch& angle) {
    const Mask is_right = xsimd::abs(angle) < Batch(largest_angle);
    const Batch shift(Real{is_cosine ? 0.5 : 0});
    Batch rest = xsimd::select(is_right, angle, Batch(Real{0}));
    const Batch half_turns = xsimd::nearbyint(rest * Batch(1 / pi) + shift);
    for (const Real part : parts_of_pi) {
      rest -= (half_turns - shift) * Batch(part);
    }
    const Batch value = xsimd::sin(xsimd::max(xsimd::min(rest, Batch(pi / 2)), Batch(-pi / 2)));
    const Batch turns = half_turns * Batch(Real{0.5});
    return {xsimd::select(xsimd::floor(turns) == turns, value, -value), is_right & (angle != Batch(Real{0}))};
  }

  /// exp() would magnify the round-off of the logarithm and of its product, so both are made good.
  static Estimate power(const Batch& base, const Batch& exponent) {
    const Batch logarithm = xsimd::log(base);
    const Batch product = exponent * logarithm;
    const Batch missing =
        exponent * (base * xsimd::exp(-logarithm) - Batch(Real{1})) + xsimd::fms(exponent, logarithm, product);
    const Batch value = xsimd::exp(product);
    return {value + value * missing, is_moderate(base) & (xsimd::abs(exponent) <= Batch(largest_power)) &
                                         (xsimd::abs(product) <= Batch(largest_logarithm))};
  }

  template <Op op>
  static Estimate estimate(const Batch& a, const Batch& b) {
    const Batch size = xsimd::abs(a);
    if constexpr (op == Op::sqrt) {
      return {xsimd::sqrt(a), Mask(true)};
    } else if constexpr (op == Op::floor) {
      return {xsimd::select(a == Batch(Real{0}), a, xsimd::floor(a)), size < Batch(Real{0x1p30})};
    } else if constexpr (op == Op::exp) {
      const Mask vanishes = a < Batch(-2 * largest_exponent);
      return {xsimd::select(vanishes, Batch(Real{0}), xsimd::exp(a)), vanishes | (size < Batch(largest_exponent))};
    } else if constexpr (op == Op::log) {
      return {xsimd::log(a), is_moderate(a)};
    } else if constexpr (op == Op::sin || op == Op::cos) {
      return sine<op == Op::cos>(a);
    } else if constexpr (op == Op::tanh) {
      return {xsimd::tanh(xsimd::max(xsimd::min(a, Batch(Real{40})), Batch(Real{-40}))), size < Batch(huge)};
    } else if constexpr (op == Op::pow) {
      return power(a, b);
    } else if constexpr (op == Op::hypot) {
      const Batch sum = size + xsimd::abs(b);
      return {xsimd::hypot(a, b), is_moderate(sum) | (sum == Batch(Real{0}))};
    } else {
      return {xsimd::atan2(a, b), is_moderate(size) & is_moderate(xsimd::abs(b))};
    }
  }

  template <Op op>
  DTFFT_KERNEL static void run(void* reals, const void* others, Index count) {
    auto* const first = static_cast<Real*>(reals);
    const auto* const second = static_cast<const Real*>(others);
    constexpr auto width = static_cast<Index>(Batch::size);
    for (Index i = 0; i < count; i += width) {
      const Estimate found = estimate<op>(Batch::load_aligned(first + i), Batch::load_aligned(second + i));
      if (xsimd::all(found.is_right)) {
        found.value.store_aligned(first + i);
      } else {
        mend(op, found, first + i, second + i);
      }
    }
  }

  __attribute__((noinline)) static void mend(Op op, const Estimate& found, Real* first, const Real* second) {
    Real values[Batch::size];
    Real is_right[Batch::size];
    found.value.store_unaligned(values);
    xsimd::select(found.is_right, Batch(Real{1}), Batch(Real{0})).store_unaligned(is_right);
    for (std::size_t lane = 0; lane < Batch::size; ++lane) {
      first[lane] = is_right[lane] != 0 ? values[lane] : static_cast<Real>(calculate(op, first[lane], second[lane], 0));
    }
  }
};

template <class Build>
StripFunction strip_function_of(Op op, Precision precision) {
  return precision == Precision::float32 ? StripFunctions<Build, float>::of(op) : StripFunctions<Build, double>::of(op);
}

}  // namespace dtfft::detail::cpu
