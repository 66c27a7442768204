#pragma once

#include "fft/job.hpp"

// Values that would spoil a spectrum. Each is an error, or a warning where the flags allow it.
namespace dtfft::cli {

void report_input(const FftJob& job, const FftFlags& flags, const hdf5::Findings& found);

/// For what a finite input has become.
void report_overflow(const FftJob& job, const FftFlags& flags, const hdf5::NonFinite& found);

}  // namespace dtfft::cli
