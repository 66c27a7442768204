#pragma once

#include <dtfft/report.hpp>

#include "geometry/rank_map.hpp"
#include "runtime/gpu/gpu_profile.hpp"

namespace dtfft::detail {

/// What a plan runs on, real or on paper.
struct Platform {
  RankMap ranks;
  Machine rates{};
  GpuProfile gpu{};  ///< The same on all ranks: that of the oldest GPU.
  std::vector<Engine> failed_engines{};
};

}  // namespace dtfft::detail
