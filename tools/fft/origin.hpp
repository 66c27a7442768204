#pragma once

#include "fft/job.hpp"

// The attributes by which a spectrum tells --inverse how it was made.
namespace dtfft::cli {

void record_origin(hdf5::Writer& writer, const FftJob& job);

/// Sets the job's shape, kind and options to undo its source. Refuses flags that contradict the file.
void recall_origin(const hdf5::Reader& reader, const FftFlags& flags, FftJob& job);

}  // namespace dtfft::cli
