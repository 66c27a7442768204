#include "backends/fft/cufft/cost.hpp"

#include <bit>
#include <cstdint>

#include "backends/fft/cufft/call.hpp"
#include "backends/fft/line_costs.hpp"
#include "kernels/fft/gpu/core_steps.hpp"

namespace dtfft::detail {
namespace {

/// Passes over memory that cuFFT takes for one axis.
constexpr double contiguous_passes = 1.04;
constexpr double strided_passes = 1.15;

/// What a callback adds to a call, in passes. In single precision, a length with a prime factor above 3 loses more than
/// a Copy costs. Compare with `dtfft_benchmark variants --set fusion=callbacks --variant fusion=strides`.
constexpr double callback_passes_double = 0.05;
constexpr double callback_passes_single = 0.3;
constexpr double callback_passes_single_rough = 1.5;

// What a length adds to the passes of its axis. Each is read off the forward step on an H200, at the size that it names
// and at 512x65536, of `dtfft bench --set engine=cufft --set transforms=dft,none`.

constexpr double passes_per_launch = 1.2;         ///< Of a length that has no kernel of its own: 30000x1024.
constexpr double passes_per_prime_point = 0.046;  ///< Of a radix above 11, for each of its points: 508x65536.
constexpr double short_convolution_passes = 3.3;  ///< In one kernel: 509x65536.
constexpr double long_convolution_passes = 4.3;   ///< In several, times its padded length over its own: 8191x4096.
constexpr double odd_and_real_passes = 2.2;       ///< 525x65536 with `--kind r2c`.

/// For each halving of the rows' alignment. Compare `dtfft bench --set engine=cufft` at 490x490x490 and 512x512x512.
constexpr double misalignment_passes = 0.6;

constexpr Index largest_small_prime = 11;
constexpr Index largest_cufft_radix = 127;  ///< A length with a larger prime factor becomes a convolution.
constexpr Index longest_short_convolution = 2048;

/// Which lengths have a kernel of their own is irregular, but most up to these do.
constexpr Index longest_in_one_launch_single = 16384;
constexpr Index longest_in_one_launch_double = 8192;

/// Any other takes a launch for each prime, as long as that prime's power is no larger than this.
constexpr Index largest_power_in_one_launch = 4096;

double passes_for_length(Index length, Precision precision) {
  int launches = 0;
  Index large_primes = 0;
  Index rest = length;
  for (Index prime = 2; prime <= largest_cufft_radix && rest > 1; ++prime) {
    for (Index power = largest_power_in_one_launch; rest % prime == 0; rest /= prime) {
      power *= prime;
      if (power > largest_power_in_one_launch) {
        ++launches;
        power = prime;
      }
      large_primes += prime > largest_small_prime ? prime : 0;
    }
  }
  if (rest > 1 && length <= longest_short_convolution) {
    return short_convolution_passes;
  }
  if (rest > 1) {
    const auto padded = static_cast<double>(std::bit_ceil(static_cast<std::uint64_t>(2 * length - 1)));
    return long_convolution_passes * padded / static_cast<double>(length);
  }
  const Index longest = precision == Precision::float32 ? longest_in_one_launch_single : longest_in_one_launch_double;
  const int further_launches = length <= longest ? 0 : launches - 1;
  return passes_per_launch * further_launches + passes_per_prime_point * static_cast<double>(large_primes);
}

double passes_for_lengths(const Stage& stage) {
  double passes = 0;
  for (const AxisFft& fft : stage.ffts()) {
    const double own = passes_for_length(fft.length, stage.input.element.precision);
    passes += is_odd_and_real(fft) ? 2 * own + odd_and_real_passes : own;
    passes += misalignment_passes * gpu_misalignment(stage, fft.axis);
  }
  return passes;
}

/// The most that cuFFT's work area took for smooth lengths. Many take none.
double work_area_fields(const Stage& stage) { return std::ranges::any_of(stage.ffts(), is_odd_and_real) ? 4 : 1; }

bool has_factor_above_three(const AxisFft& fft) { return !has_factors_up_to(3, fft.length); }

double passes_of(const Stage& stage) {
  const CufftCall call = CufftCall::of(stage);
  double callback = callback_passes_double;
  if (stage.input.element.precision == Precision::float32) {
    callback =
        std::ranges::any_of(call.ffts, has_factor_above_three) ? callback_passes_single_rough : callback_passes_single;
  }
  double passes = (loads_by_callback(stage) ? callback : 0) + (stores_by_callback(stage) ? callback : 0);
  for (const AxisFft& fft : call.ffts) {
    passes += call.in.location.stride[fft.axis] == 1 ? contiguous_passes : strided_passes;
  }
  return passes;
}

}  // namespace

StageCost cufft_cost(const EngineContext& context, const Stage& stage) {
  const auto products = static_cast<int>(std::ranges::distance(stage.steps) - std::ssize(stage.ffts()));
  const double for_lengths = context.detail == CostDetail::sizes ? 0 : passes_for_lengths(stage);
  return {.flops = flops_of(stage, stage.ffts(), products),
          .extra_passes = passes_of(stage) - 1 + for_lengths,
          .own_fields = work_area_fields(stage)};
}

}  // namespace dtfft::detail
