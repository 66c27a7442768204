#pragma once

#include <string>
#include <vector>

#include "io/hdf5/library.hpp"

namespace dtfft::detail {

/// A file without any format, in which a dataset keeps some of its bytes. HDF5 calls that external storage.
struct RawFile {
  std::string path;
  Index needed_bytes = 0;  ///< HDF5 reads zeros past the end of a shorter one.
};

std::vector<RawFile> raw_files(hid_t dataset);

}  // namespace dtfft::detail
