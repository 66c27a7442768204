#pragma once

#include <string>
#include <vector>

#include "io/hdf5/library.hpp"

// Finds and describes the datasets of a file, however they are stored.
namespace dtfft::detail {

/// Links that lead nowhere are listed too.
std::vector<hdf5::Dataset> list_datasets(hid_t file);

/// If there is none at `path`, the failure lists those that there are.
Handle open_dataset(hid_t file, const std::string& path);

hdf5::Dataset describe(hid_t dataset, const std::string& path);

}  // namespace dtfft::detail
