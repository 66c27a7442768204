#include "advisor/lengths.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>

namespace dtfft::detail {

Index shorter_length(Index length) {
  for (const Index prime : small_primes) {
    if (length % prime == 0) {
      return length / prime;
    }
  }
  return length / 2;
}

std::vector<Index> smooth_lengths(Index low, Index high) {
  std::vector<Index> lengths{1};
  for (const Index prime : small_primes) {
    for (std::size_t i = 0; i < lengths.size(); ++i) {
      if (lengths[i] <= high / prime) {
        lengths.push_back(lengths[i] * prime);
      }
    }
  }
  std::erase_if(lengths, [&](Index length) { return length < low; });
  std::sort(lengths.begin(), lengths.end());
  return lengths;
}

std::vector<Index> nearby_lengths(Index length, bool crop) {
  const auto bits = static_cast<std::uint64_t>(length);
  return crop ? smooth_lengths(static_cast<Index>(std::bit_floor(bits)), length)
              : smooth_lengths(length, static_cast<Index>(std::bit_ceil(bits)));
}

}  // namespace dtfft::detail
