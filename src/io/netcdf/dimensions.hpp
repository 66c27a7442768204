#pragma once

#include <string>

#include "io/hdf5/library.hpp"

namespace dtfft::detail {

/// The shape that netCDF gives a dataset. An unlimited dimension is as long as the longest variable on it, whereas the
/// dataset ends with the last record that was written to it.
Shape netcdf_shape(hid_t dataset);

/// Whether the last of several dimensions has the length 2 and is named ri or complex.
bool has_complex_axis(hid_t dataset);

/// The path of the dataset that holds a variable. netCDF stores one under another name if a dimension has its own.
std::string stored_path(hid_t file, const std::string& path);

}  // namespace dtfft::detail
