#pragma once

#include "backends/stage_runner.hpp"

// What each device does without an engine: Copies and pointwise steps.
namespace dtfft::detail {

const StageRunner& host_runner();
const StageRunner& gpu_runner();

}  // namespace dtfft::detail
