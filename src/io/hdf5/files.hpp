#pragma once

#include <sys/stat.h>

#include <optional>
#include <string>

#include "io/hdf5/library.hpp"

// Finding and opening HDF5 files, and telling their versions apart.
namespace dtfft::detail {

/// Large enough for a parallel file system's stripes, and small beside a field.
constexpr Index block_bytes = Index{4} << 20;

/// Properties with which HDF5 moves only the bytes that it is asked for, and caches one chunk of up to a block's size.
Handle file_access();

/// Opens for reading. If that fails, says what the file is instead.
Handle open_file(const std::string& path, const Handle& properties = file_access());

/// Of the file that holds an object, behind any links.
std::string file_name(hid_t object);
struct stat file_status(hid_t object);

/// Changes when a file is written to, or when another takes its name. It has no device number, since hosts number a
/// shared file system differently.
struct FileVersion {
  ino_t inode = 0;
  off_t bytes = 0;
  Index seconds = 0;
  Index nanoseconds = 0;

  friend bool operator==(const FileVersion&, const FileVersion&) = default;
};

FileVersion version_of(hid_t object);

/// All zeros if there is no such file.
FileVersion version_at(const std::string& path);

void expect_unchanged(const std::string& name, const FileVersion& before, const FileVersion& now);

/// The absolute path of a file that the file `referrer` names. It is looked for where HDF5 looks, which includes the
/// folders in the environment's `variable`.
std::optional<std::string> locate_file(const std::string& name, const std::string& referrer, const char* variable);

std::string host_name();

}  // namespace dtfft::detail
