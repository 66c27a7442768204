#pragma once

#include <bit>
#include <cmath>
#include <cstdint>

// The totals of a call are words of 8 bytes on the plan's device, which start as zeros. A sum or a bin is a double, to
// which Stages add. A maximum is a key, which Stages raise.
namespace dtfft::detail {

constexpr std::uint64_t sign_bit = std::uint64_t{1} << 63;

/// Keys are above 0 and in the order of their values, with a NaN last.
inline std::uint64_t maximum_key(double value) {
  if (std::isnan(value)) {
    return ~std::uint64_t{0};
  }
  const auto bits = std::bit_cast<std::uint64_t>(value);
  return std::signbit(value) ? ~bits : bits | sign_bit;
}

inline double value_of_key(std::uint64_t key) {
  return std::bit_cast<double>((key & sign_bit) != 0 ? key ^ sign_bit : ~key);
}

}  // namespace dtfft::detail
