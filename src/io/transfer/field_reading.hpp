#pragma once

#include <optional>
#include <string>

#include "io/ranks/shared_file.hpp"

namespace dtfft::detail {

struct ReadRequest {
  std::string path;
  const AnyPlan& plan;
  Space space;
  hdf5::FieldMemory<void> field;
  bool as_variable = false;  ///< Whether netCDF's conventions apply.
  double fill = 0;           ///< For the cells that they call missing.
};

/// Reads a dataset into a space of a plan. Collective, with a request that the ranks have agreed on.
hdf5::Findings read_field(const SharedFile& file, const ReadRequest& request);

}  // namespace dtfft::detail
