#pragma once

#include "kernels/fft/cpu/lanes.hpp"

namespace dtfft::detail::cpu {

/// Runs a RadixStep.
template <class Number>
class RadixSteps {
 public:
  static void run(const RadixStep& step, std::byte* numbers, Lookahead& ahead) {
    dispatch(step, reinterpret_cast<Value*>(numbers), ahead,
             std::make_integer_sequence<int, largest_unrolled_radix - 1>{});
  }

 private:
  using Value = Complex<Number>;
  using Constant = Complex<RealOf<Number>>;

  template <int... i>
  static void dispatch(const RadixStep& step, Value* values, Lookahead& ahead, std::integer_sequence<int, i...>) {
    static constexpr decltype(&looped) kernels[] = {unrolled<i + 2>...};
    const auto kernel = step.radix > largest_unrolled_radix ? looped : kernels[step.radix - 2];
    kernel(step, values, ahead);
  }

  /// Calls `butterfly(first element, twiddles)` for each of a step's. The twiddles are a nullptr_t where all are 1.
  template <class Run>
  static DTFFT_INLINE void each_butterfly(const RadixStep& given, int radix, Value* values, Lookahead& ahead,
                                          Run butterfly) {
    const RadixStep step = given;  // The compiler must assume that a store may change the original.
    Prefetcher<Number> prefetcher(ahead, radix);
    const Index untwiddled = step.twiddles == nullptr ? step.butterflies : 1;
    for (Index series = 0; series < step.series; ++series) {
      Value* at = values + series * step.series_stride;
      Index j = 0;
      for (; j < untwiddled; ++j, at += step.butterfly_stride) {
        butterfly(at, nullptr);
        prefetcher.step();
      }
      for (; j < step.butterflies; ++j, at += step.butterfly_stride) {
        butterfly(at, static_cast<const Constant*>(step.twiddles) + j * (radix - 1));
        prefetcher.step();
      }
    }
  }

  template <int radix>
  DTFFT_KERNEL static void unrolled(const RadixStep& step, Value* values, Lookahead& ahead) {
    each_butterfly(step, radix, values, ahead, [stride = step.stride](Value* at, auto twiddles) {
      Value v[radix];
      DTFFT_UNROLL
      for (int r = 0; r < radix; ++r) {
        v[r] = at[r * stride];
      }
      Butterfly<Number, radix>::run(v);
      at[0] = v[0];
      DTFFT_UNROLL
      for (int r = 1; r < radix; ++r) {
        at[r * stride] = twiddled(v[r], twiddles, r);
      }
    });
  }

  static void looped(const RadixStep& step, Value* values, Lookahead& ahead) {
    each_butterfly(step, step.radix, values, ahead, [&](Value* at, const Constant* twiddles) {
      odd_prime(step.radix, at, step.stride, static_cast<const Constant*>(step.roots));
      for (int r = 1; twiddles != nullptr && r < step.radix; ++r) {
        at[r * step.stride] = twiddled(at[r * step.stride], twiddles, r);
      }
    });
  }

  static DTFFT_INLINE Value twiddled(const Value& value, std::nullptr_t /*twiddles*/, int /*r*/) { return value; }
  static DTFFT_INLINE Value twiddled(const Value& value, const Constant* twiddles, int r) {
    return value.times(twiddles[r - 1]);
  }

  /// Outputs k and radix - k share their sums, as in a Butterfly. Two k at a time hide the latency of adding.
  static void odd_prime(int radix, Value* at, Index stride, const Constant* roots) {
    const int half = radix / 2;
    const Value first = at[0];
    Value sums[largest_looped_radix / 2];
    Value differences[largest_looped_radix / 2];
    Value total = first;
    for (int j = 1; j <= half; ++j) {
      sums[j - 1] = at[j * stride] + at[(radix - j) * stride];
      differences[j - 1] = (at[(radix - j) * stride] - at[j * stride]).times_minus_i();
      total = total + sums[j - 1];
    }
    at[0] = total;
    for (int low = 1; low <= half; low += 2) {
      const int k[2] = {low, low < half ? low + 1 : low};
      Value even[2] = {first, first};
      Value odd[2] = {};
      int turn[2] = {};
      for (int j = 0; j < half; ++j) {
        DTFFT_UNROLL
        for (int i = 0; i < 2; ++i) {
          turn[i] += turn[i] + k[i] < radix ? k[i] : k[i] - radix;
          even[i] = even[i].plus(roots[turn[i]].re, sums[j]);
          odd[i] = odd[i].plus(roots[turn[i]].im, differences[j]);
        }
      }
      DTFFT_UNROLL
      for (int i = 0; i < 2; ++i) {
        at[k[i] * stride] = even[i] + odd[i];
        at[(radix - k[i]) * stride] = even[i] - odd[i];
      }
    }
  }
};

}  // namespace dtfft::detail::cpu
