#pragma once

#include <functional>
#include <string>
#include <vector>

#include "io/hdf5/library.hpp"

// What a file holds.
namespace dtfft::detail {

/// The same for all links to one object, on one host.
std::string object_identity(hid_t object);

/// For a link that leads nowhere, `dataset` holds nothing.
using DatasetVisit = std::function<void(const std::string& path, const Handle& dataset)>;

/// Visits each dataset once, and follows links with the properties `link_access`.
void for_each_dataset(hid_t file, hid_t link_access, const DatasetVisit& visit);

/// Links that lead nowhere are listed too.
std::vector<hdf5::Dataset> list_datasets(hid_t file);

/// If there is none at `path`, the failure lists those that there are.
Handle open_dataset(hid_t file, const std::string& path);

hdf5::Dataset describe(hid_t dataset, const std::string& path);

}  // namespace dtfft::detail
