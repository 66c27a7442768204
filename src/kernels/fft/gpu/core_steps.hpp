#pragma once

#include <dtfft/types.hpp>
#include <vector>

#include "kernels/fft/common/line_rules.cuh"
#include "kernels/fft/gpu/core_method.cuh"

// The host's view of core_fft.cuh and mirrored_fft.cuh.
namespace dtfft::detail {

/// The largest radix whose values fit a thread's registers.
constexpr int largest_radix = 40;

/// The largest prime that a butterfly takes: half of its values fill a thread's registers in double precision. A length
/// with a larger one becomes a convolution.
constexpr int largest_prime_radix = 97;

/// One step, for the part of a line that a block has.
struct CoreStep {
  int radix;
  int butterflies;
  int points;  ///< The complex numbers that a butterfly reads and writes.
  int stride;  ///< Between those that it writes.
  int threads_per_butterfly = 1;
  int values;  ///< The complex numbers that one of those threads holds.

  [[nodiscard]] int items() const { return butterflies * threads_per_butterfly; }
};

/// The steps that some radices stand for. Ask can_transform() first.
struct CoreSteps {
  CoreSteps(LineKind kind, int length, const std::vector<int>& radices, int cluster = 1);

  CoreMethod method;
  std::vector<CoreStep> steps;
  int slots;  ///< The complex numbers that a line takes in a block's shared memory.
};

CoreMethod core_method(LineKind kind, int length, const std::vector<int>& radices);

/// Whether a kernel can be made with these radices.
bool can_transform(LineKind kind, int length, const std::vector<int>& radices);

/// The chirp is the same at the two ends of a convolution, so that they may overlap by one point.
constexpr int shortest_convolution(int core) { return 2 * core - 2; }

/// Whether a length has no prime factor above `largest`.
bool has_factors_up_to(int largest, Index length);

}  // namespace dtfft::detail
