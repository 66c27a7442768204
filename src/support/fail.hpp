#pragma once

#include <fmt/format.h>

#include <dtfft/error.hpp>
#include <utility>

namespace dtfft::detail {

/// Throws an Error. A message says what was given, what was needed and what to do, and ends with a full stop.
template <class... Args>
[[noreturn]] void fail(ErrorCode code, fmt::format_string<Args...> format, Args&&... args) {
  throw Error(code, fmt::format(format, std::forward<Args>(args)...));
}

/// Throws for bad input.
template <class... Args>
[[noreturn]] void refuse(fmt::format_string<Args...> format, Args&&... args) {
  fail(ErrorCode::invalid_argument, format, std::forward<Args>(args)...);
}

}  // namespace dtfft::detail
