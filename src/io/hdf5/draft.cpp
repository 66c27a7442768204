#include "io/hdf5/draft.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>

#include <cerrno>
#include <filesystem>
#include <variant>
#include <vector>

#include "io/hdf5/attributes.hpp"
#include "io/hdf5/catalog.hpp"
#include "io/hdf5/disk_space.hpp"
#include "io/hdf5/selections.hpp"
#include "support/descriptor.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

namespace dtfft::detail {
namespace {

using hdf5::Existing;

/// An older HDF5 takes that only from the variable HDF5_USE_FILE_LOCKING, which its error names.
void do_without_locks([[maybe_unused]] hid_t access) {
#if H5_VERSION_GE(1, 12, 1) || (H5_VERSION_GE(1, 10, 7) && !H5_VERSION_GE(1, 11, 0))
  checked(H5Pset_file_locking(access, false, true));
#endif
}

Handle draft_access() {
  Handle properties = file_access();
  // No other program knows of a draft, so it needs no lock, which some file systems could not give.
  do_without_locks(properties);
  // The format of HDF5 1.8 is the first that holds attributes above 64 KiB.
  checked(H5Pset_libver_bounds(properties, H5F_LIBVER_V18, H5F_LIBVER_LATEST));
  return properties;
}

/// Objects that do not record when they were made, so that two runs write the same bytes.
Handle timeless_creation(hid_t property_class) {
  Handle properties(H5Pcreate(property_class));
  checked(H5Pset_obj_track_times(properties, false));
  return properties;
}

/// H5I_BADID if the path leads to nothing.
H5I_type_t kind_at(hid_t file, const std::string& path) {
  const Handle object = Handle::optional(H5Oopen(file, path.c_str(), H5P_DEFAULT));
  return object.is_open() ? H5Iget_type(object) : H5I_BADID;
}

/// HDF5 would change the other file at once and in place.
void refuse_external_link(hid_t file, const std::string& path) {
  const auto stop = [](const char* /*from_file*/, const char* /*group*/, const char* to_file, const char* /*object*/,
                       unsigned* /*flags*/, hid_t /*file_access*/, void* found) {
    *static_cast<std::string*>(found) = to_file;
    return herr_t{-1};
  };
  std::string other_file;
  const Handle access(H5Pcreate(H5P_LINK_ACCESS));
  checked(H5Pset_elink_cb(access, stop, &other_file));
  if (!Handle::optional(H5Oopen(file, path.c_str(), access)).is_open() && !other_file.empty()) {
    refuse("{} lies behind a link to '{}', and a Writer changes only its own file. Append to that one instead.", path,
           other_file);
  }
}

/// HDF5 can make the groups on a path too, but not without their times.
void create_groups(hid_t file, const std::string& path, hid_t linking) {
  std::vector<std::string_view> names = split(path, "/");
  std::erase_if(names, [](std::string_view name) { return name.empty() || name == "."; });
  std::string group;
  for (std::size_t i = 0; i + 1 < names.size(); ++i) {
    group.append("/").append(names[i]);
    const H5I_type_t kind = kind_at(file, group);
    if (kind == H5I_BADID) {
      Handle(H5Gcreate2(file, group.c_str(), linking, timeless_creation(H5P_GROUP_CREATE), H5P_DEFAULT)).close();
    } else if (kind != H5I_GROUP) {
      refuse("{} is not a group, so it cannot hold {}. Give the dataset another path.", group, path);
    }
  }
}

/// The old file's datasets that the new one lacks. A soft or external link counts too, since it may stand for some.
std::vector<std::string> lost_paths(hid_t old_file, hid_t new_file) {
  std::vector<std::string> lost;
  for (const std::string& path : link_paths(old_file)) {
    const H5I_type_t kind = kind_at(new_file, path);
    if (const std::string target = link_target(old_file, path); !target.empty()) {
      if (kind == H5I_BADID) {
        lost.push_back(fmt::format("{} (a link to {})", path, target));
      }
    } else if (kind != H5I_DATASET && kind_at(old_file, path) == H5I_DATASET) {
      lost.push_back(path);
    }
  }
  return lost;
}

template <class T>
Index stored_bytes(const T& value) {
  if constexpr (std::is_arithmetic_v<T>) {
    return sizeof(value);
  } else {
    return std::ssize(value) * Index{sizeof(typename T::value_type)};
  }
}

/// Not the target's own name with ".lock", under which the caller may hold a lock.
std::string lock_name(const std::filesystem::path& target) {
  return target.parent_path() / (".dtfft-" + hash_text(target.filename().string()));
}

}  // namespace

Handle open_draft(const std::string& path) { return Handle(H5Fopen(path.c_str(), H5F_ACC_RDWR, draft_access())); }

Draft::Draft(const std::string& name, Existing existing)
    : existing_(existing),
      file_(name, existing == Existing::refuse ? AtomicFile::IfExists::refuse : AtomicFile::IfExists::replace) {
  if (existing == Existing::append) {
    refuse_read_only(name);
    original_ = open_old();
  } else if (existing == Existing::keep_datasets) {
    const Handle opened_before_any_work = open_old();
  }
}

void Draft::begin() {
  if (original_.is_open()) {
    check_format_version(original_);
    original_version_ = version_of(original_);
    reserve_space(file_, original_version_.bytes);
    file_.copy_target();
    return;
  }
  reserve_space(file_, 0);
  Handle created(
      H5Fcreate(file_.draft_path().c_str(), H5F_ACC_TRUNC, timeless_creation(H5P_FILE_CREATE), draft_access()));
  stamp_format_version(created);
  created.close();
}

void Draft::add_dataset(const std::string& path, hid_t type, const Shape& shape) {
  edit(path, volume(shape) * static_cast<Index>(H5Tget_size(type)), [&](hid_t file) {
    if (kind_at(file, path) != H5I_BADID || H5Lexists(file, path.c_str(), H5P_DEFAULT) > 0) {
      refuse("{} is in the file already. Give each dataset a path of its own.", path);
    }
    const Handle linking(H5Pcreate(H5P_LINK_CREATE));
    checked(H5Pset_char_encoding(linking, H5T_CSET_UTF8));
    create_groups(file, path, linking);
    const Handle creation = timeless_creation(H5P_DATASET_CREATE);
    checked(H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY));
    checked(H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER));
    Handle dataset(H5Dcreate2(file, path.c_str(), type, make_dataspace(shape), linking, creation, H5P_DEFAULT));
    stamp_format_version(dataset);
    dataset.close();
  });
}

void Draft::set_attribute(const std::string& object, const std::string& name, const hdf5::WideAttribute& value) {
  edit(object, std::visit([](const auto& held) { return stored_bytes(held); }, value), [&](hid_t file) {
    if (kind_at(file, object) == H5I_BADID) {
      throw FileFailure(
          fmt::format("the attribute '{}' is for {}, which is not in the file. Write that first", name, object));
    }
    write_attribute(Handle(H5Oopen(file, object.c_str(), H5P_DEFAULT)), name, value);
  });
}

void Draft::commit() {
  constexpr double lock_seconds = 60;
  release_space(file_);
  const FileLock one_commit_at_a_time(lock_name(file_.target_path()), lock_seconds);
  check_nothing_is_lost();
  file_.commit();
}

void Draft::edit(const std::string& path, Index bytes, const std::function<void(hid_t file)>& change) {
  reserve_space(file_, bytes);
  Handle file = open_draft(file_.draft_path());
  refuse_external_link(file, path);
  change(file);
  file.close();
}

Handle Draft::open_old() const {
  const std::string& path = file_.target_path();
  if (version_at(path).bytes == 0) {
    return {};
  }
  // HDF5 wants all who open a file in one process to lock it alike, so its locks stay on where there are any.
  const Handle access = file_access();
  const Descriptor probe(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (probe.get() >= 0 && flock(probe.get(), LOCK_SH | LOCK_NB) != 0) {
    if (errno == EWOULDBLOCK) {
      throw FileFailure("the old file is open for writing. Close it in the program that writes it");
    }
    do_without_locks(access);
  }
  try {
    return open_file(path, access);
  } catch (const FileFailure& failure) {
    throw FileFailure(fmt::format(
        "the old file would be lost, since it cannot be read: {}. Name another file, or tell the Writer to replace it",
        failure.what()));
  }
}

void Draft::check_nothing_is_lost() const {
  if (existing_ == Existing::append) {
    const FileVersion now = version_at(file_.target_path());
    if (now.bytes > 0 && now != original_version_) {
      throw FileFailure(
          "it has changed since this Writer began to append, and that change would be lost. Append again");
    }
  } else if (existing_ == Existing::keep_datasets) {
    const Handle old_file = open_old();
    if (!old_file.is_open()) {
      return;
    }
    const Handle new_file(H5Fopen(file_.draft_path().c_str(), H5F_ACC_RDONLY, draft_access()));
    if (const std::vector<std::string> lost = lost_paths(old_file, new_file); !lost.empty()) {
      throw FileFailure(fmt::format(
          "{} of the old file would be lost. Tell the Writer to append to it, or to replace it", some_of(lost)));
    }
  }
}

}  // namespace dtfft::detail
