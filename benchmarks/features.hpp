#pragma once

#include "comparison.hpp"

// Each times a feature beside the same work without it.
namespace dtfft::cli {

enum class FieldPlaces {
  apart,        ///< Each is an array of its own, and the last comes first.
  interleaved,  ///< They are the components of one array.
};

/// Forward and backward on a batch that is handed over as a list of fields.
Implementation listed_fft(Rig& rig, const TransformSpec& spec, const Options& options, FieldPlaces places);

void compare_modes(const BenchmarkFlags& flags);
void compare_batch(const BenchmarkFlags& flags);
void compare_convolution(const BenchmarkFlags& flags);
void compare_arrays(const BenchmarkFlags& flags);
void compare_support(const BenchmarkFlags& flags);
void compare_cosine(const BenchmarkFlags& flags);

}  // namespace dtfft::cli
