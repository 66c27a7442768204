#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <dtfft/types.hpp>
#include <string>
#include <string_view>
#include <vector>

// How messages write things. The command compiles this too, so it needs nothing that the library does not export.
namespace dtfft::detail {

constexpr std::string_view white_space = " \t\r\n\v\f";

/// Without the white space at both ends.
inline std::string_view trim(std::string_view text) {
  const std::size_t first = text.find_first_not_of(white_space);
  return first == std::string_view::npos ? "" : text.substr(first, text.find_last_not_of(white_space) - first + 1);
}

/// "a, b or c", with `last` as the final separator.
inline std::string listed(const std::vector<std::string>& items, std::string_view last = " or ") {
  std::string text;
  for (std::size_t i = 0; i < items.size(); ++i) {
    if (i > 0) {
      text += i + 1 == items.size() ? last : ", ";
    }
    text += items[i];
  }
  return text;
}

/// "512x512x256".
inline std::string dims_text(const Dims& dims) { return fmt::format("{}", fmt::join(dims, "x")); }

/// "(24, 96, 128)", for sizes or indices in the order of HDF5.
inline std::string shape_text(const std::vector<Index>& shape) { return fmt::format("({})", fmt::join(shape, ", ")); }

/// "1.50 GiB".
template <class Number>
std::string bytes_text(Number bytes) {
  constexpr std::array units{"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  auto amount = static_cast<double>(bytes);
  std::size_t unit = 0;
  for (; amount >= 1024 && unit + 1 < units.size(); ++unit) {
    amount /= 1024;
  }
  return fmt::format("{:.{}f} {}", amount, unit == 0 ? 0 : 2, units[unit]);
}

}  // namespace dtfft::detail
