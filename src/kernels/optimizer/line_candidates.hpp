#pragma once

#include <string>
#include <vector>

#include "kernels/fft/gpu/tile_layout.hpp"
#include "runtime/gpu/gpu_profile.hpp"

// The configurations of a line kernel among which the block optimizer chooses.
namespace dtfft::detail {

/// The largest prime that a butterfly takes.
constexpr int largest_prime_radix = 13;

/// Whether a length has no prime factor above largest_prime_radix.
bool has_radices(Index length);

/// Whether some radices spread the `parts` lines of one element, of `core` values each, over the threads of one block.
bool fits_a_block(int core, int parts, Precision precision, const GpuProfile& gpu);

/// "no kernel for 9317 points fits a block".
std::string no_kernel_fits(Index length);

/// The registers that hold the values of a thread in its largest step.
int value_registers(const LineList& list, const LineChoice& choice);

/// The registers that a thread needs, roughly.
int registers_needed(const LineList& list, const LineChoice& choice);

/// Why a GPU cannot run a configuration, or an empty text.
std::string why_not(const LineList& list, const LineChoice& choice, const GpuProfile& gpu);

/// The ways to split a length into radices that are worth a look: few steps, with radices of about one size.
std::vector<std::vector<int>> radix_candidates(int core, Precision precision);

/// The same for a list. For the turn kernel, the last radix is small enough for a thread to hold all fields.
std::vector<std::vector<int>> radix_candidates(const LineList& list);

/// The configurations with these radices that are worth a look.
std::vector<LineChoice> line_candidates(const LineList& list, const std::vector<int>& radices, const GpuProfile& gpu);

}  // namespace dtfft::detail
