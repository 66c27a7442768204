#pragma once

#include <array>
#include <dtfft/types.hpp>
#include <vector>

namespace dtfft::detail {

/// The primes for which every engine has fast passes. A length is smooth if it has no others.
inline constexpr std::array<Index, 5> small_primes{2, 3, 5, 7, 11};

/// Every engine can plan lines of this length. Advice goes beyond it.
inline constexpr Index longest_plannable = Index{1} << 29;

/// A length that is at most about half as long, and smooth if the given one is.
Index shorter_length(Index length);

/// The smooth lengths from `low` to `high`, ascending.
std::vector<Index> smooth_lengths(Index low, Index high);

/// The smooth lengths from `length` up to the next power of two, or with `crop` from the last one up to `length`.
std::vector<Index> nearby_lengths(Index length, bool crop);

}  // namespace dtfft::detail
