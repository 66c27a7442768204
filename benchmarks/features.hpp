#pragma once

#include "comparison.hpp"

// Each times a feature beside the same work without it.
namespace dtfft::cli {

void compare_modes(const BenchmarkFlags& flags);
void compare_batch(const BenchmarkFlags& flags);
void compare_convolution(const BenchmarkFlags& flags);
void compare_arrays(const BenchmarkFlags& flags);
void compare_support(const BenchmarkFlags& flags);
void compare_cosine(const BenchmarkFlags& flags);

}  // namespace dtfft::cli
