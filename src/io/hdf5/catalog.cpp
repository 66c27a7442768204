#include "io/hdf5/catalog.hpp"

#include <fmt/core.h>

#include <deque>
#include <set>

#include "io/hdf5/files.hpp"
#include "io/hdf5/number_types.hpp"
#include "io/storage/virtual_dataset.hpp"
#include "io/transfer/broadcast.hpp"
#include "support/text.hpp"

namespace dtfft::detail {
namespace {

constexpr std::size_t most_listed = 20;

std::vector<std::string> link_names(hid_t group) {
  std::vector<std::string> names;
  const auto add = [](hid_t /*group*/, const char* name, const H5L_info_t* /*info*/, void* all) {
    static_cast<std::vector<std::string>*>(all)->emplace_back(name);
    return herr_t{0};
  };
  checked(H5Literate(group, H5_INDEX_NAME, H5_ITER_INC, nullptr, add, &names));
  return names;
}

/// Where a soft or external link points. Empty for a hard link.
std::string link_target(hid_t file, const std::string& path) {
  H5L_info_t link{};
  checked(H5Lget_info(file, path.c_str(), &link, H5P_DEFAULT));
  if (link.type == H5L_TYPE_HARD) {
    return "";
  }
  std::vector<char> value(link.u.val_size + 1);
  checked(H5Lget_val(file, path.c_str(), value.data(), link.u.val_size, H5P_DEFAULT));
  if (link.type != H5L_TYPE_EXTERNAL) {
    return value.data();
  }
  const char* other_file = nullptr;
  const char* object = nullptr;
  checked(H5Lunpack_elink_val(value.data(), link.u.val_size, nullptr, &other_file, &object));
  return fmt::format("{} in '{}'", object, other_file);
}

}  // namespace

std::string object_identity(hid_t object) {
  const struct stat file = file_status(object);
  std::string identity = fmt::format("{} {} ", file.st_dev, file.st_ino);
#if H5_VERSION_GE(1, 12, 0)
  H5O_info2_t info{};
  checked(H5Oget_info3(object, &info, H5O_INFO_BASIC));
  pack(info.token, identity);
#else
  H5O_info_t info{};
  checked(H5Oget_info2(object, &info, H5O_INFO_BASIC));
  pack(info.addr, identity);
#endif
  return identity;
}

void for_each_dataset(hid_t file, hid_t link_access, const DatasetVisit& visit) {
  std::set<std::string> seen;
  for (std::deque<std::string> paths{"/"}; !paths.empty(); paths.pop_front()) {
    const std::string& path = paths.front();
    const bool is_link = path != "/" && !link_target(file, path).empty();
    const hid_t id = H5Oopen(file, path.c_str(), link_access);
    if (id < 0 && is_link) {
      visit(path, Handle());
      continue;
    }
    const Handle object(id);
    if (!seen.insert(object_identity(object)).second) {
      continue;
    }
    if (H5Iget_type(object) == H5I_DATASET) {
      visit(path, object);
    } else if (H5Iget_type(object) == H5I_GROUP) {
      for (const std::string& name : link_names(object)) {
        paths.push_back(rooted(fmt::format("{}/{}", path, name)));
      }
    }
  }
}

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
  if (const std::size_t count = paths.size(); count > most_listed) {
    paths.resize(most_listed);
    paths.push_back(fmt::format("{} more", count - most_listed));
  }
  const bool group = Handle::optional(H5Gopen2(file, path.c_str(), H5P_DEFAULT)).is_open();
  throw FileFailure(fmt::format("{}. The file holds {}", group ? "it is a group" : "there is no such dataset",
                                paths.empty() ? "no dataset" : listed(paths, " and ")));
}

hdf5::Dataset describe(hid_t dataset, const std::string& path) {
  hdf5::Dataset described{.path = path, .shape = dataset_shape(dataset), .type = ""};
  describe_type(Handle(H5Dget_type(dataset)), described);
  return described;
}

}  // namespace dtfft::detail
