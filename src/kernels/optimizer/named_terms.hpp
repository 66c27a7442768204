#pragma once

#include <array>
#include <cstddef>

namespace dtfft::detail {

/// One number of a structure of terms, with its name in reports.
template <class Terms>
struct NamedTerm {
  const char* name;
  double Terms::*value;
};

template <class Terms, std::size_t Count>
double weighted_sum(const std::array<NamedTerm<Terms>, Count>& all, const Terms& terms, const Terms& weights) {
  double sum = 0;
  for (const NamedTerm<Terms>& term : all) {
    sum += terms.*term.value * weights.*term.value;
  }
  return sum;
}

}  // namespace dtfft::detail
