#pragma once

#include <string>
#include <vector>

#include "io/hdf5/library.hpp"

namespace dtfft::detail {

/// The absolute paths of a file and of all files that its datasets are reached through: by external links, as sources
/// of virtual datasets, or as raw storage. Those that exist are listed, whether they can be read or not.
std::vector<std::string> source_files(hid_t file);

}  // namespace dtfft::detail
