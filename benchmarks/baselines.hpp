#pragma once

#include "comparison.hpp"
#include "gpu_patterns.hpp"

namespace dtfft::cli {

/// Which of its layouts FFTW-MPI takes.
struct FftwForm {
  bool is_transposed = true;
  Index fields = 1;  ///< They interleave.
};

/// The same answer for fields that interleave.
inline Answer interleaved(Answer answer) {
  answer.in.interleaves = answer.out.interleaves = true;
  return answer;
}

/// FFTW-MPI with FFTW_MEASURE, in place if the options say so. Unless `wisdom` is empty, what
/// it measures is kept in files whose names start so, and read from there the next time.
Entry fftw_mpi_baseline(const std::string& wisdom, FftwForm form = {});

/// So that no plan profits from the planning of another: FFTW keeps its wisdom for the whole process.
void forget_fftw_wisdom();

/// cuFFT's own transform of the whole field, on the root rank.
Entry cufft_baseline();

/// The other libraries are timed on plain Fourier transforms, so a plan that does other work is no match for them.
inline void expect_plain(const TransformSpec& spec, const Options& options, Device device) {
  const std::size_t fewest_axes = device == Device::cpu ? 3 : 2;
  if (spec.dims.size() < fewest_axes || spec.kind == Kind::r2r || options.device != device || options.batch != 1 ||
      !options.modes.empty() || !options.support.empty() || !options.transforms.empty()) {
    refuse("this baseline needs a {} c2c or r2c transform on {}, without batch, modes, support or transforms.",
           fewest_axes == 3 ? "3D" : "2D or 3D", name_of(device));
  }
}

}  // namespace dtfft::cli
