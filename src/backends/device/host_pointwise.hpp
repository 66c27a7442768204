#pragma once

#include "backends/bound_stage.hpp"

namespace dtfft::detail {

/// A Stage whose one step is Pointwise.
std::unique_ptr<BoundStage> bind_host_pointwise(const Stage& stage);

}  // namespace dtfft::detail
