#pragma once

#include "measure/pattern.hpp"

namespace dtfft::cli {

/// Writes and compares in kernels, where a trip through the host would take far longer than the benchmark.
Inspector gpu_inspector();

/// Multiplies `count` complex numbers in place by complex or real factors, on the default stream.
void multiply_on_gpu(void* spectrum, const void* factors, Index count, bool complex_factors, Precision precision);

}  // namespace dtfft::cli
