#pragma once

#include "comparison.hpp"

namespace dtfft::cli {

/// What --layout takes.
std::vector<std::string> layout_names();

/// Transforms in the layouts of other libraries, against the default layouts on the same process grid. On CPUs,
/// FFTW-MPI is timed beside those that are its own. With a limit on the workspace, the baseline is the same layout
/// without one.
void compare_layouts(const BenchmarkFlags& flags);

}  // namespace dtfft::cli
