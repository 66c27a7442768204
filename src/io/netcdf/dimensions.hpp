#pragma once

#include "io/hdf5/library.hpp"

namespace dtfft::detail {

/// The shape that netCDF gives a dataset. An unlimited dimension is as long as the longest variable on it, whereas the
/// dataset ends with the last record that was written to it.
Shape netcdf_shape(hid_t dataset);

}  // namespace dtfft::detail
