#pragma once

#include <optional>

#include "io/netcdf/unpacking.hpp"

namespace dtfft::detail {

struct NetcdfVariable {
  hdf5::Variable description;
  std::optional<Unpacking> unpacking;  ///< Nothing if the stored numbers are the values.
};

/// Takes the attributes of a dataset as netCDF4-python does by default.
NetcdfVariable netcdf_variable(hid_t dataset);

}  // namespace dtfft::detail
