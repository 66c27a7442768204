#pragma once

#include <dtfft/report.hpp>

#include "kernels/fft/gpu/plane_source.hpp"

namespace dtfft::detail {

/// The time of two line kernels in one launch, over that of the same two apart, as `fusion=none` shows it on an H200.
constexpr double time_in_one_launch = 0.92;

struct RankedPlaneKernel {
  PlaneChoice choice;
  double speedup = 0;  ///< As predicted, over the best line kernels one after the other.
};

/// The configurations of a plane kernel with the default radices, the best first. There may be none.
std::vector<RankedPlaneKernel> rank_plane_kernels(const PlaneList& list, const GpuProfile& gpu);

std::vector<KernelCandidate> explain_plane_kernels(const PlaneList& list, const GpuProfile& gpu);

}  // namespace dtfft::detail
