#pragma once

#include <dtfft/system.hpp>
#include <string>

#include "cli/output.hpp"

namespace dtfft::cli {

/// The libraries, the GPUs and the back ends, each under a title that follows an empty line.
std::string system_text(const SystemInfo& info);

/// The members `libraries`, `gpus`, `cpu_backends` and `gpu_backends`.
Json json_of(const SystemInfo& info);

}  // namespace dtfft::cli
