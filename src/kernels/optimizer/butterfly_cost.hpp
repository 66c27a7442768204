#pragma once

#include <dtfft/types.hpp>

namespace dtfft::detail {

/// About the instructions for each value that the butterflies of a radix take, or those of all radices of a length,
/// added to `instructions`. A butterfly is made up of those of its prime factors.
inline double butterfly_instructions(Index length, double instructions = 0) {
  for (int prime = 2; length > 1; ++prime) {
    for (; length % prime == 0; length /= prime) {
      instructions += prime == 2 ? 2.8 : 2.5 + prime;
    }
  }
  return instructions;
}

}  // namespace dtfft::detail
