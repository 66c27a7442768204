#include "fft/job.hpp"

#include <fmt/format.h>

#include "fft/origin.hpp"

namespace dtfft::cli {
namespace {

constexpr std::size_t most_listed = 20;

std::string listing(const std::vector<hdf5::Dataset>& datasets) {
  std::string text;
  for (std::size_t i = 0; i < std::min(datasets.size(), most_listed); ++i) {
    const hdf5::Dataset& one = datasets[i];
    text += fmt::format("\n  {}  {}{}", one.path, one.shape.empty() ? "" : shape_text(one.shape) + " ", one.type);
  }
  return datasets.size() > most_listed ? fmt::format("{}\n  and {} more", text, datasets.size() - most_listed) : text;
}

/// Without one that holds the parts of complex numbers.
std::size_t axis_count(const hdf5::Reader& reader, const FftFlags& flags, const hdf5::Dataset& dataset) {
  if (flags.raw || dataset.shape.size() < 2 || dataset.shape.back() != 2) {
    return dataset.shape.size();
  }
  return reader.variable(dataset.path).shape.size();
}

hdf5::Dataset only_dataset(const hdf5::Reader& reader, const FftFlags& flags) {
  const std::string& file = flags.in;
  const std::vector<hdf5::Dataset> all = reader.datasets();
  for (const hdf5::Dataset& one : all) {
    if (one.is_broken_link) {
      refuse(
          "{} in '{}' is a {}, and may be the dataset that is meant. Mend the link, or name a dataset with "
          "--dataset:{}",
          one.path, file, one.type, listing(all));
    }
  }
  for (const std::size_t axes : {3, 2}) {
    std::vector<hdf5::Dataset> fitting;
    std::copy_if(all.begin(), all.end(), std::back_inserter(fitting),
                 [&](const hdf5::Dataset& one) { return axis_count(reader, flags, one) >= axes; });
    if (fitting.size() == 1) {
      return fitting.front();
    }
    if (!fitting.empty()) {
      refuse("'{}' holds {} datasets that could be meant. Name one with --dataset:{}", file, fitting.size(),
             listing(fitting));
    }
  }
  refuse("'{}' holds no dataset of two or more axes.{}", file, all.empty() ? "" : " It holds:" + listing(all));
}

/// The kind that keeps a real field's spectrum smallest, given its transforms.
Kind kind_for_real_field(const std::vector<Transform>& transforms) {
  if (transforms.empty() || transforms.front() == Transform::dft) {
    return Kind::r2c;
  }
  return std::count(transforms.begin(), transforms.end(), Transform::dft) == 0 ? Kind::r2r : Kind::c2c;
}

Kind forward_kind(const FftJob& job, const FftFlags& flags) {
  if (job.real_field) {
    return flags.kind.value_or(kind_for_real_field(job.options.transforms));
  }
  if (flags.kind.value_or(Kind::c2c) != Kind::c2c) {
    refuse("--kind {} needs real values, but {} is complex. Use c2c.", name_of(*flags.kind), job.source.path);
  }
  return Kind::c2c;
}

}  // namespace

FftJob read_fft_job(const hdf5::Reader& reader, const FftFlags& flags) {
  if (flags.raw && flags.fill) {
    refuse("--fill has nothing to fill with --raw, which takes no cell as missing. Give one of them.");
  }
  FftJob job;
  job.source = flags.dataset ? reader.dataset(*flags.dataset) : only_dataset(reader, flags);
  const hdf5::Dataset& source = job.source;
  if (source.element == hdf5::Element::other) {
    refuse("{} has the type {}, but a transform needs integers, floats or complex numbers.", source.path, source.type);
  }
  job.variable = flags.raw ? hdf5::Variable{.shape = source.shape} : reader.variable(source.path);
  check_field_shape(source.path, job.variable.shape);
  const bool floats = source.element == hdf5::Element::real || source.element == hdf5::Element::complex;
  job.precision = flags.precision.value_or(floats && source.bits == 32 ? Precision::float32 : Precision::float64);

  job.inverse = flags.inverse;
  if (job.inverse) {
    recall_origin(reader, flags, job);
  }
  job.options.preserve_input = false;
  job.options = with_settings(job.options, flags.settings);
  job.options.device = options_to_run(flags.device, flags.settings).device;
  if (job.options.batch != 1) {
    refuse("batch cannot be set here. The axes of the dataset before its last three are the batch.");
  }
  if (!job.options.support.empty()) {
    refuse("support cannot be set here. The transform has the sizes of the dataset.");
  }
  if (!job.inverse) {
    job.shape = job.variable.shape;
    job.real_field = !job.source_is_complex();
    job.kind = forward_kind(job, flags);
  }
  return job;
}

bool FftJob::source_is_complex() const {
  return variable.has_complex_axis || source.element == hdf5::Element::complex ||
         source.element == hdf5::Element::complex_integer;
}

void check_field_shape(const std::string& what, const hdf5::Shape& shape) {
  if (shape.size() < 2) {
    refuse("{} has the shape {}, but a transform needs two or more axes.", what, shape_text(shape));
  }
  if (*std::min_element(shape.begin(), shape.end()) < 1) {
    refuse("{} has the shape {}, but every axis needs at least one point.", what, shape_text(shape));
  }
}

}  // namespace dtfft::cli
