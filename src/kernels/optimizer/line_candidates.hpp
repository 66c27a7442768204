#pragma once

#include <string>
#include <vector>

#include "kernels/fft/gpu/tile_layout.hpp"
#include "kernels/optimizer/radix_candidates.hpp"
#include "runtime/gpu/gpu_profile.hpp"

// The configurations of a line kernel among which the block optimizer chooses.
namespace dtfft::detail {

/// "no kernel for 9317 points fits a block".
std::string no_kernel_fits(Index length);

/// The registers that hold the values of a thread in its largest step.
int value_registers(const LineList& list, const LineChoice& choice);

/// The registers that a thread needs, roughly.
int registers_needed(const LineList& list, const LineChoice& choice);

/// Why a GPU cannot run a configuration, or an empty text.
std::string why_not(const LineList& list, const LineChoice& choice, const GpuProfile& gpu);

/// The configurations with these radices that are worth a look.
std::vector<LineChoice> line_candidates(const LineList& list, const std::vector<int>& radices, const GpuProfile& gpu);

}  // namespace dtfft::detail
