#pragma once

#include <functional>
#include <string>

#include "io/hdf5/files.hpp"
#include "io/hdf5/library.hpp"
#include "support/atomic_file.hpp"

namespace dtfft::detail {

/// Opens a draft for writing, on this rank alone.
Handle open_draft(const std::string& path);

/// The file that a Writer fills, on the one rank that makes its objects. It is not open in HDF5 between calls.
///
/// It lies beside its target as NAME.HOST.PID.N.partial, and is renamed at the commit, so the disk needs room for both
/// files. Space is reserved before each dataset is written. A draft that is not committed is removed when this object
/// is destroyed. If the process is killed, the next Draft of that target on that host removes it. AtomicFile does the
/// naming and removing, and also keeps the old file's permissions and any symbolic link to it.
class Draft {
 public:
  /// Refuses an old file that `existing` does not allow it to replace, as far as that is known yet.
  Draft(const std::string& name, hdf5::Existing existing);

  [[nodiscard]] AtomicFile& file() { return file_; }

  /// Makes it an HDF5 file: an empty one, or a copy of the one that it is appended to.
  void begin();

  /// Gives a dataset its place in the file at once, and does not fill it.
  void add_dataset(const std::string& path, hid_t type, const Shape& shape);

  void set_attribute(const std::string& object, const std::string& name, const hdf5::WideAttribute& value);

  /// Judges the old file as it is now, and takes its name.
  void commit();

 private:
  /// `change` may add so many bytes, at `path`.
  void edit(const std::string& path, Index bytes, const std::function<void(hid_t file)>& change);

  /// Holds nothing if there is no such file, or only an empty one.
  [[nodiscard]] Handle open_old() const;

  void check_nothing_is_lost() const;

  hdf5::Existing existing_;
  AtomicFile file_;
  Handle original_;  ///< The file that is appended to. While it is open, no other can get its inode.
  FileVersion original_version_;
};

}  // namespace dtfft::detail
