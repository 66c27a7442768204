#include "io/storage/datasets.hpp"

#include <fmt/format.h>

#include "io/hdf5/catalog.hpp"
#include "io/hdf5/number_types.hpp"
#include "io/storage/virtual_dataset.hpp"

namespace dtfft::detail {

std::vector<hdf5::Dataset> list_datasets(hid_t file) {
  std::vector<hdf5::Dataset> found;
  for_each_dataset(file, H5P_DEFAULT, [&](const std::string& path, const Handle& dataset) {
    if (dataset.is_open()) {
      found.push_back(describe(dataset, path));
    } else {
      found.push_back(
          {.path = path, .shape = {}, .type = "broken link to " + link_target(file, path), .is_broken_link = true});
    }
  });
  return found;
}

Handle open_dataset(hid_t file, const std::string& path) {
  if (Handle dataset = Handle::optional(H5Dopen2(file, path.c_str(), H5P_DEFAULT)); dataset.is_open()) {
    return dataset;
  }
  std::vector<std::string> paths;
  for (const hdf5::Dataset& other : list_datasets(file)) {
    if (other.path == path) {
      throw FileFailure("it is a " + other.type);
    }
    if (other.is_broken_link && path.starts_with(other.path + "/")) {
      throw FileFailure(fmt::format("{} is a {}", other.path, other.type));
    }
    paths.push_back(other.path);
  }
  const bool group = Handle::optional(H5Gopen2(file, path.c_str(), H5P_DEFAULT)).is_open();
  throw FileFailure(fmt::format("{}. The file holds {}", group ? "it is a group" : "there is no such dataset",
                                paths.empty() ? "no dataset" : some_of(paths)));
}

hdf5::Dataset describe(hid_t dataset, const std::string& path) {
  hdf5::Dataset described{.path = path, .shape = dataset_shape(dataset), .type = ""};
  describe_type(Handle(H5Dget_type(dataset)), described);
  return described;
}

}  // namespace dtfft::detail
