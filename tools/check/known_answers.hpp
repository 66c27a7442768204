#pragma once

#include <dtfft/options.hpp>
#include <string>

#include "check/checks.hpp"

// The work of the checks, which is the same on both devices. Each compares with an answer that no FFT has computed, and
// throws if the result is wrong. All are collective.
namespace dtfft::cli {

/// Complex, real and cosine transforms, in both precisions, on each rank alone.
Measured check_engine(const Options& options);

/// A real transform over all ranks, forward and backward.
Measured check_transform(const Options& options);

/// The same for a user's own size, which is also timed.
Measured check_timed_transform(const TransformSpec& spec, const Options& options);

/// From x-pencils to z-pencils and back, with messages that are long enough to be timed.
Measured check_transposes(const Options& options);

/// Fills periodic ghost cells.
Measured check_halo(const Options& options);

/// Writes a field to a new file in `folder`, reads it into other boxes, and removes the file.
Measured check_file(const Options& options, const std::string& folder);

}  // namespace dtfft::cli
