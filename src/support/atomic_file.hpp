#pragma once

#include <sys/stat.h>
#include <sys/types.h>
#include <unistd.h>

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>

#include "support/descriptor.hpp"
#include "support/fail.hpp"

// Files that are whole or absent, and that several jobs may share. A failure is an Error with the code `io`.
// The benchmarks compile this file too, so it uses only headers of the library. What the command calls is inline.
namespace dtfft::detail {

[[noreturn]] inline void fail_to_write(const std::string& path, std::string_view cause) {
  fail(ErrorCode::io, "cannot write '{}': {}.", path, cause);
}

/// What a chain of links ends in, whether that exists or not.
inline std::filesystem::path behind_links(const std::string& path) {
  constexpr int most_links = 40;
  std::filesystem::path target = path;
  std::error_code error;
  for (int links = 0; std::filesystem::is_symlink(target, error); ++links) {
    if (links == most_links) {
      fail_to_write(path, "its symbolic links lead in a circle");
    }
    target = target.parent_path() / std::filesystem::read_symlink(target, error);
  }
  return target;
}

/// The absolute path of the file that an AtomicFile of this name takes the place of. It lies behind any links, so that
/// they still lead to it afterwards. As for the operating system, every folder on the way must exist.
inline std::string file_to_write(const std::string& path) {
  namespace fs = std::filesystem;
  if (path.empty()) {
    fail_to_write(path, "the name is empty");
  }
  if (path.find('\0') != std::string::npos) {
    fail_to_write(path.substr(0, path.find('\0')), "the name goes on after a null character");
  }
  std::error_code error;
  const fs::path given = fs::absolute(behind_links(path), error);
  if (!fs::is_directory(given.parent_path(), error)) {
    fail_to_write(path, error == std::errc::permission_denied
                            ? error.message()
                            : fmt::format("there is no folder '{}'", given.parent_path().string()));
  }
  const fs::path target = fs::canonical(given.parent_path(), error) / given.filename();
  if (error) {
    fail_to_write(path, error.message());
  }
  if (const fs::file_status status = fs::status(target, error); fs::is_directory(status) || fs::is_other(status)) {
    fail_to_write(path, fs::is_directory(status) ? "it is a folder" : "it is not a regular file");
  }
  return target;
}

/// The bytes of a regular file, or nothing if there is no such file. Throws for one above `limit` bytes.
std::optional<std::string> read_whole_file(const std::string& path, std::size_t limit);

/// A file that is written as a draft beside its target, and takes the target's place at the commit. Readers see the old
/// file or the new one, even if this process is killed. Links to the target, its permissions and its group stay.
class AtomicFile {
 public:
  enum class IfExists { replace, refuse };

  /// Also removes the drafts that killed writers of the same target, on this host, left behind.
  AtomicFile(std::string path, IfExists if_exists);
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  ~AtomicFile();  ///< Removes the draft, unless it was committed.

  /// Absolute, so that other processes find it whatever their working folder.
  [[nodiscard]] const std::string& draft_path() const { return draft_; }
  [[nodiscard]] const std::string& target_path() const { return target_; }
  [[nodiscard]] int descriptor() const { return descriptor_.get(); }

  /// Removes the draft, so that a library can create it in its own way. reopen() must follow, and takes that file.
  void vacate();
  void reopen();

  void append(std::string_view bytes) const;

  /// Gives the draft the bytes of the target.
  void copy_target() const;

  /// Returns once the file is on the disk. IfExists::refuse also holds for a target that has appeared meanwhile.
  void commit();

 private:
  void copy_permissions(mode_t more) const;

  std::string path_;    ///< As given, for messages.
  std::string target_;  ///< Absolute, with links followed.
  std::string draft_;
  IfExists if_exists_;
  Descriptor descriptor_;
  pid_t owner_ = getpid();  ///< A forked child leaves the draft to its parent.
};

/// An AtomicFile replaces a read-only file too, since a rename asks only the folder for permission.
inline void refuse_read_only(const std::string& path) {
  // access() allows root everything.
  if (struct stat old{};
      stat(path.c_str(), &old) == 0 && ((old.st_mode & 0222) == 0 || access(path.c_str(), W_OK) != 0)) {
    fail_to_write(path, "Permission denied. It is read-only: make it writable, or name another file");
  }
}

/// Writes an AtomicFile in one go, but refuses a file that is read-only.
void replace_file(const std::string& path, std::string_view bytes);

/// Keeps out others who lock the same path, where the file system has locks. A killed holder releases it.
class FileLock {
 public:
  /// Throws rather than wait for more than `seconds`.
  FileLock(const std::string& path, double seconds);
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;
  ~FileLock();

 private:
  std::string name_;
  Descriptor descriptor_;
};

}  // namespace dtfft::detail
