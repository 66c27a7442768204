#pragma once

#include <dtfft/report.hpp>
#include <string>

#include "cli/output.hpp"

namespace dtfft::cli {

/// "grid 1x4, direct", and the choices that only some plans have.
std::string choices_text(const Report& report);

/// The choices and the memory.
Json json_of(const Report& report);

}  // namespace dtfft::cli
