#pragma once

#include "comparison.hpp"

namespace dtfft::cli {

std::vector<std::string> term_names();

/// A solver's step as a formula, against dtfft's separate calls with hand-written kernels. On one GPU, the same solver
/// on cuFFT is the rival.
void compare_formulas(const BenchmarkFlags& flags);

}  // namespace dtfft::cli
