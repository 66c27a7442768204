#pragma once

#include <utility>

#include "kernels/fft/cpu/lanes.hpp"
#include "kernels/interpreter/strip_code.hpp"

namespace dtfft::detail::cpu {

/// Runs a StripCall. `Build` is a type of the file that compiles this, so that no code is shared with another.
template <class Build, class Real, int lanes>
class StripLoops {
 public:
  DTFFT_KERNEL static void run(const StripCall& given, Lookahead& ahead) {
    const StripCall call = given;  // The compiler must assume that a store may change the original.
    Prefetcher<StripLoops> prefetcher(ahead, call.strip / 2);
    for (Index first = 0; first < call.points; first += call.strip) {
      const Index count = call.points - first < call.strip ? call.points - first : call.strip;
      for (const StripInstruction* instruction = call.first; instruction != call.end; ++instruction) {
        StripLoops(call, *instruction, first, count).take();
        prefetcher.step();
      }
    }
  }

 private:
  using Vector = typename VectorOf<Real, lanes>::Type;

  struct Strip {
    std::byte* start;
    const std::uint32_t* table;

    Vector& operator[](Index i) const { return *reinterpret_cast<Vector*>(start + table[i]); }
    [[nodiscard]] const Real* reals(Index i) const { return reinterpret_cast<const Real*>(start + table[i]); }
  };

  StripLoops(const StripCall& call, const StripInstruction& instruction, Index first, Index count)
      : call_(call), instruction_(instruction), first_(first), count_(count) {}

  [[nodiscard]] Strip strip_at(const StripPlace& place) const {
    return {call_.scratch + place.offset + call_.round * place.round_bytes,
            place.table + (place.is_reused ? 0 : first_)};
  }
  [[nodiscard]] Strip operand(int which) const { return strip_at(instruction_.operands[which]); }

  static Vector all(Real value) { return value - Vector{}; }

  template <class Condition>
  static Vector truth(Condition condition) {
    return condition ? all(1) : all(0);
  }

  // NOLINTBEGIN(misc-redundant-expression): only a NaN differs from itself.
  static Vector smaller(Vector a, Vector b) { return a != a ? a : (a < b ? a : b); }
  static Vector larger(Vector a, Vector b) { return a != a ? a : (a > b ? a : b); }
  // NOLINTEND(misc-redundant-expression)

  template <class Calculate, int... which>
  void each(Calculate calculate, std::integer_sequence<int, which...> /*operands*/) const {
    const Strip operands[] = {operand(which)...};
    const Strip result = strip_at(instruction_.result);
    for (Index i = 0; i < count_; ++i) {
      result[i] = calculate(operands[which][i]...);
    }
  }

  template <int operands, class Calculate>
  void each(Calculate calculate) const {
    each(calculate, std::make_integer_sequence<int, operands>{});
  }

  void take() const {
    using V = Vector;
    switch (instruction_.op) {
      case StripOp::copy:
        return each<1>([](V a) { return a; });
      case StripOp::plus_zero:
        return each<1>([](V a) { return a + V{}; });
      case StripOp::negate:
        return each<1>([](V a) { return -a; });
      case StripOp::abs:
        return each<1>([](V a) { return a <= V{} ? V{} - a : a; });
      case StripOp::add:
        return each<2>([](V a, V b) { return a + b; });
      case StripOp::subtract:
        return each<2>([](V a, V b) { return a - b; });
      case StripOp::multiply:
        return each<2>([](V a, V b) { return a * b; });
      case StripOp::divide:
        return each<2>([](V a, V b) { return a / b; });
      case StripOp::min:
        return each<2>([](V a, V b) { return smaller(a, b); });
      case StripOp::max:
        return each<2>([](V a, V b) { return larger(a, b); });
      case StripOp::less:
        return each<2>([](V a, V b) { return truth(a < b); });
      case StripOp::less_equal:
        return each<2>([](V a, V b) { return truth(a <= b); });
      case StripOp::equal:
        return each<2>([](V a, V b) { return truth(a == b); });
      case StripOp::not_equal:
        return each<2>([](V a, V b) { return truth(a != b); });
      case StripOp::where:
        return each<3>([](V a, V b, V c) { return a != V{} ? b : c; });
      case StripOp::product_plus:
        return each<3>([](V a, V b, V c) { return a * b + c; });
      case StripOp::product_minus:
        return each<3>([](V a, V b, V c) { return a * b - c; });
      case StripOp::minus_product:
        return each<3>([](V a, V b, V c) { return c - a * b; });
      case StripOp::product_plus_product:
        return each<4>([](V a, V b, V c, V d) { return a * b + c * d; });
      case StripOp::product_minus_product:
        return each<4>([](V a, V b, V c, V d) { return a * b - c * d; });
      case StripOp::complex_product:
        return multiply_complex();
      case StripOp::function:
        return call_function();
      case StripOp::sum:
        return add_to_total();
      case StripOp::maximum:
        return raise_total();
      case StripOp::bins:
        return add_to_bins();
    }
  }

  void multiply_complex() const {
    const Strip operands[] = {operand(0), operand(1), operand(2), operand(3)};
    const Strip re = strip_at(instruction_.result);
    const Strip im = strip_at(instruction_.second_result);
    for (Index i = 0; i < count_; ++i) {
      const Vector a = operands[0][i];
      const Vector b = operands[1][i];
      const Vector c = operands[2][i];
      const Vector d = operands[3][i];
      re[i] = a * b - c * d;
      im[i] = a * d + c * b;
    }
  }

  void call_function() const {
    const Strip first = operand(0);
    const Strip second = operand(1);
    const Strip result = strip_at(instruction_.result);
    constexpr int spare = most_lanes / lanes;
    alignas(cache_line_bytes) Vector values[longest_strip + spare];
    alignas(cache_line_bytes) Vector others[longest_strip + spare];
    for (Index i = 0; i < count_; ++i) {
      values[i] = first[i];
      others[i] = second[i];
    }
    for (Index i = count_; i < count_ + spare; ++i) {
      values[i] = others[i] = all(1);
    }
    instruction_.function(values, others, count_ * lanes);
    for (Index i = 0; i < count_; ++i) {
      result[i] = values[i];
    }
  }

  void add_to_total() const {
    const Strip counts = operand(0);
    const Strip values = operand(1);
    double sums[lanes] = {};
    for (Index i = 0; i < count_; ++i) {
      const Vector value = counts[i] != Vector{} ? values[i] : Vector{};
      for (int lane = 0; lane < lanes; ++lane) {
        sums[lane] += reinterpret_cast<const Real*>(&value)[lane];
      }
    }
    double total = 0;
    for (const double sum : sums) {
      total += sum;
    }
    call_.totals[instruction_.first_total] += total;
  }

  void raise_total() const {
    const Strip counts = operand(0);
    const Strip values = operand(1);
    const Vector lowest = all(-__builtin_inff());
    Vector largest = lowest;
    for (Index i = 0; i < count_; ++i) {
      largest = larger(counts[i] != Vector{} ? values[i] : lowest, largest);
    }
    double& total = call_.totals[instruction_.first_total];
    for (int lane = 0; lane < lanes; ++lane) {
      const double value = reinterpret_cast<const Real*>(&largest)[lane];
      total = value > total || __builtin_isnan(value) != 0 ? value : total;
    }
  }

  void add_to_bins() const {
    const Strip counts = operand(0);
    const Strip values = operand(1);
    const Strip bins = operand(2);
    double* const totals = call_.totals + instruction_.first_total;
    const auto end = static_cast<double>(instruction_.totals);
    for (Index i = 0; i < count_; ++i) {
      for (int lane = 0; lane < lanes; ++lane) {
        const double bin = bins.reals(i)[lane];
        if (bin >= 0 && bin < end && counts.reals(i)[lane] != 0) {
          totals[static_cast<Index>(bin)] += values.reals(i)[lane];
        }
      }
    }
  }

  const StripCall& call_;
  const StripInstruction& instruction_;
  Index first_;  ///< Of the strip's points.
  Index count_;
};

/// For vectors of `bytes` bytes, or with 0 for a single lane.
template <class Build, int bytes>
StripKernel strip_kernel_of(Precision precision) {
  constexpr int floats = bytes == 0 ? 1 : bytes / 4;
  constexpr int doubles = bytes == 0 ? 1 : bytes / 8;
  return precision == Precision::float32 ? StripLoops<Build, float, floats>::run
                                         : StripLoops<Build, double, doubles>::run;
}

}  // namespace dtfft::detail::cpu
