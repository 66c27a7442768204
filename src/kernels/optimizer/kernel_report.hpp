#pragma once

#include <dtfft/report.hpp>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "geometry/copy.hpp"
#include "runtime/gpu/gpu_profile.hpp"

// The block optimizer as the planner sees it. It needs no GPU, and is in every build.
namespace dtfft::detail {

/// The canonical text of a `kernel` option. Throws, with what is valid, for one that no GPU could run.
std::string checked_kernel_pin(std::string_view text);

/// The candidates that `pin` leaves open, best first.
std::vector<KernelCandidate> explain_kernels(std::span<const Copy> copies, Element element, const GpuProfile& gpu,
                                             const std::string& pin);

}  // namespace dtfft::detail
