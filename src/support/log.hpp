#pragma once

#include <fmt/format.h>

#include <cstdio>
#include <string_view>

#include "support/text.hpp"

namespace dtfft::detail {

/// Writes each line to standard error. One rank logs alone, so a closed standard error must not throw.
inline void write_log(std::string_view text) {
  for (const std::string_view line : split(trim(text), "\n")) {
    std::fputs(fmt::format("dtfft: {}\n", line).c_str(), stderr);
  }
}

}  // namespace dtfft::detail
