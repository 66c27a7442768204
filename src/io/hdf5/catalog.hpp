#pragma once

#include <functional>
#include <string>
#include <vector>

#include "io/hdf5/library.hpp"

// What a file holds.
namespace dtfft::detail {

/// The links in all groups of the file itself. No soft or external link is followed.
std::vector<std::string> link_paths(hid_t file);

/// Where a soft or external link points. Empty for a hard link.
std::string link_target(hid_t file, const std::string& path);

/// The same for all links to one object, on one host.
std::string object_identity(hid_t object);

/// For a link that leads nowhere, `dataset` holds nothing.
using DatasetVisit = std::function<void(const std::string& path, const Handle& dataset)>;

/// Visits each dataset once, and follows links with the properties `link_access`.
void for_each_dataset(hid_t file, hid_t link_access, const DatasetVisit& visit);

/// "/u, /v and /w", or the first of very many.
std::string some_of(std::vector<std::string> paths);

}  // namespace dtfft::detail
