#pragma once

#include "comparison.hpp"

namespace dtfft::cli {

/// A rank's share of the spectra of a batch.
double local_field_bytes(const TransformSpec& spec, const Options& options, int ranks);

/// Transforms in place with little workspace. On CPUs the baseline is FFTW-MPI in place; a GPU's field may fill most of
/// its memory, and has none.
void compare_memory(const BenchmarkFlags& flags);

}  // namespace dtfft::cli
