#pragma once

#include <algorithm>
#include <dtfft/hdf5.hpp>
#include <string>

#include "commands/commands.hpp"

namespace dtfft::cli {

/// The transform that a file and the flags of `dtfft fft` ask for.
struct FftJob {
  hdf5::Dataset source;
  hdf5::Variable variable;  ///< With --raw, the source's shape and no conventions.
  bool inverse = false;
  hdf5::Shape shape;        ///< Of the field, whichever way the transform goes.
  bool real_field = false;  ///< A complex transform can have one too.
  Kind kind = Kind::c2c;
  Precision precision = Precision::float64;
  Options options;

  [[nodiscard]] bool source_is_complex() const;
  [[nodiscard]] Index field_axes() const { return std::min<Index>(std::ssize(shape), 3); }
  [[nodiscard]] Dims dims() const { return {shape.rbegin(), shape.rbegin() + field_axes()}; }
  [[nodiscard]] hdf5::Shape batch_shape() const { return {shape.begin(), shape.end() - field_axes()}; }
  [[nodiscard]] Operation operation() const { return inverse ? Operation::backward() : Operation::forward(); }
  [[nodiscard]] std::string target() const { return inverse ? "/field" : "/spectrum"; }
  [[nodiscard]] Index real_bytes() const { return precision == Precision::float32 ? 4 : 8; }
};

/// Collective.
FftJob read_fft_job(const hdf5::Reader& reader, const FftFlags& flags);

/// Refuses a shape that cannot be transformed.
void check_field_shape(const std::string& what, const hdf5::Shape& shape);

}  // namespace dtfft::cli
