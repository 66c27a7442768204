#include "io/hdf5/catalog.hpp"

#include <fmt/format.h>

#include <deque>
#include <set>

#include "io/hdf5/files.hpp"
#include "support/text.hpp"

namespace dtfft::detail {
namespace {

herr_t add_link_name(hid_t /*group*/, const char* name, const H5L_info_t* /*info*/, void* names) {
  static_cast<std::vector<std::string>*>(names)->emplace_back(name);
  return 0;
}

std::vector<std::string> link_names(hid_t group) {
  std::vector<std::string> names;
  checked(H5Literate(group, H5_INDEX_NAME, H5_ITER_INC, nullptr, add_link_name, &names));
  return names;
}

}  // namespace

std::vector<std::string> link_paths(hid_t file) {
  std::vector<std::string> paths;
  checked(H5Lvisit(file, H5_INDEX_NAME, H5_ITER_INC, add_link_name, &paths));
  for (std::string& path : paths) {
    path = rooted(path);
  }
  return paths;
}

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

std::string object_identity(hid_t object) {
  const struct stat file = file_status(object);
#if H5_VERSION_GE(1, 12, 0)
  H5O_info2_t info{};
  checked(H5Oget_info3(object, &info, H5O_INFO_BASIC));
  const auto& place = info.token;
#else
  H5O_info_t info{};
  checked(H5Oget_info2(object, &info, H5O_INFO_BASIC));
  const auto& place = info.addr;
#endif
  return fmt::format("{} {} ", file.st_dev, file.st_ino).append(reinterpret_cast<const char*>(&place), sizeof(place));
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

std::string some_of(std::vector<std::string> paths) {
  constexpr std::size_t most_listed = 20;
  if (const std::size_t count = paths.size(); count > most_listed) {
    paths.resize(most_listed);
    paths.push_back(fmt::format("{} more", count - most_listed));
  }
  return listed(paths, " and ");
}

}  // namespace dtfft::detail
