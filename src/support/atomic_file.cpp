#include "support/atomic_file.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <charconv>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <filesystem>
#include <system_error>
#include <thread>
#include <utility>

#include "support/fail.hpp"

namespace dtfft::detail {
namespace {

namespace fs = std::filesystem;

constexpr mode_t default_permissions = 0666;         // Less the umask.
constexpr mode_t owners_access = S_IRUSR | S_IWUSR;  // To open a draft again by its name.
constexpr std::string_view draft_suffix = ".partial";
constexpr std::size_t longest_stem = 128;  // Leaves room for the rest within the 255 bytes of a name.
constexpr std::string_view exists_already = "the file exists already";

[[noreturn]] void fail_by_errno(const char* verb, const std::string& path, int number = errno) {
  fail(ErrorCode::io, "cannot {} '{}': {}.", verb, path, std::generic_category().message(number));
}

/// Without O_NONBLOCK, opening a named pipe would wait for a writer.
Descriptor open_descriptor(const std::string& path, int flags) {
  return Descriptor(open(path.c_str(), flags | O_CLOEXEC | O_NONBLOCK, default_permissions));
}

/// Drafts are named "<target>.<host>.<process>.<number>.partial". This is the part before the process.
std::string draft_prefix(const fs::path& target) {
  std::array<char, 65> host{};
  gethostname(host.data(), host.size() - 1);
  return fmt::format("{}.{}.", target.filename().string().substr(0, longest_stem), host.data());
}

void remove_abandoned_drafts(const fs::path& folder, const std::string& prefix) {
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
    const std::string name = entry->path().filename().string();
    if (!name.starts_with(prefix) || !name.ends_with(draft_suffix)) {
      continue;
    }
    const std::string_view rest = std::string_view(name).substr(prefix.size());
    pid_t process = 0;
    const char* const after = std::from_chars(rest.data(), rest.data() + rest.size(), process).ptr;
    const bool is_draft = process > 0 && *after == '.' && std::count(rest.begin(), rest.end(), '.') == 2;
    if (is_draft && kill(process, 0) != 0 && errno == ESRCH) {
      unlink(entry->path().c_str());
    }
  }
}

/// Returns as rename() does, with EEXIST if `to` exists.
int rename_without_replacing(const std::string& from, const std::string& to) {
  if (renameat2(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), RENAME_NOREPLACE) == 0) {
    return 0;
  }
  if (errno == EEXIST || access(to.c_str(), F_OK) == 0) {
    errno = EEXIST;
    return -1;
  }
  return std::rename(from.c_str(), to.c_str());  // NFS and Lustre do not know the flag.
}

bool still_named(int descriptor, const std::string& path) {
  struct stat held {};
  struct stat named {};
  return fstat(descriptor, &held) == 0 && stat(path.c_str(), &named) == 0 && held.st_ino == named.st_ino;
}

}  // namespace

std::optional<std::string> read_whole_file(const std::string& path, std::size_t limit) {
  const Descriptor file = open_descriptor(path, O_RDONLY);
  if (file.get() < 0 && errno == ENOENT) {
    return std::nullopt;
  }
  struct stat status {};
  if (file.get() < 0 || fstat(file.get(), &status) != 0) {
    fail_by_errno("read", path);
  }
  if (!S_ISREG(status.st_mode)) {
    fail(ErrorCode::io, "'{}' is not a regular file.", path);
  }
  if (std::cmp_greater(status.st_size, limit)) {
    fail(ErrorCode::io, "'{}' has {} bytes, and the limit is {:.2f} MiB.", path, status.st_size,
         static_cast<double>(limit) * 0x1p-20);
  }
  std::string bytes(status.st_size, '\0');
  for (std::size_t done = 0; done < bytes.size();) {
    const ssize_t got = read(file.get(), &bytes[done], bytes.size() - done);
    if (got > 0) {
      done += got;
    } else if (got == 0) {
      bytes.resize(done);
    } else if (errno != EINTR) {
      fail_by_errno("read", path);
    }
  }
  return bytes;
}

AtomicFile::AtomicFile(std::string path, IfExists if_exists)
    : path_(std::move(path)), target_(file_to_write(path_)), if_exists_(if_exists) {
  if (std::error_code error; if_exists == IfExists::refuse && fs::exists(fs::symlink_status(path_, error))) {
    fail_to_write(path_, exists_already);
  }
  const fs::path folder = fs::path(target_).parent_path();
  const std::string prefix = draft_prefix(target_);
  remove_abandoned_drafts(folder, prefix);
  static std::atomic<unsigned> next_number = 0;  // Never used twice, since a vacated draft keeps its name.
  while (descriptor() < 0) {
    draft_ = folder / fmt::format("{}{}.{}{}", prefix, owner_, next_number++, draft_suffix);
    descriptor_ = open_descriptor(draft_, O_RDWR | O_CREAT | O_EXCL);
    if (descriptor() < 0 && errno != EEXIST) {
      fail_by_errno("write", path_);
    }
  }
  copy_permissions(owners_access);
}

void AtomicFile::copy_permissions(mode_t more) const {
  if (struct stat old{}; stat(target_.c_str(), &old) == 0) {
    constexpr auto same_owner = static_cast<uid_t>(-1);
    [[maybe_unused]] const int refused = fchown(descriptor(), same_owner, old.st_gid);  // Only its members may.
    fchmod(descriptor(), (old.st_mode & ACCESSPERMS) | more);
  }
}

AtomicFile::~AtomicFile() {
  descriptor_ = Descriptor();  // NFS keeps an open file under another name when it is removed.
  if (!draft_.empty() && getpid() == owner_) {
    unlink(draft_.c_str());
  }
}

void AtomicFile::vacate() {
  descriptor_ = Descriptor();
  if (unlink(draft_.c_str()) != 0) {
    fail_by_errno("write", path_);
  }
}

void AtomicFile::reopen() {
  descriptor_ = open_descriptor(draft_, O_RDWR | O_CREAT | O_NOFOLLOW);
  if (descriptor() < 0) {
    fail_by_errno("write", path_);
  }
  copy_permissions(owners_access);
}

void AtomicFile::copy_target() const {
  if (std::error_code error; !fs::copy_file(target_, draft_, fs::copy_options::overwrite_existing, error)) {
    fail_to_write(path_, error.message());
  }
  copy_permissions(owners_access);
}

void AtomicFile::append(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t written = write(descriptor(), bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) {
      fail_by_errno("write", path_);
    }
    bytes.remove_prefix(written < 0 ? 0 : written);
  }
}

void AtomicFile::commit() {
  copy_permissions(0);
  if (fsync(descriptor()) != 0 && errno != EINVAL) {
    fail_by_errno("write", path_);
  }
  const int status = if_exists_ == IfExists::refuse ? rename_without_replacing(draft_, target_)
                                                    : std::rename(draft_.c_str(), target_.c_str());
  if (const int cause = errno; status != 0) {
    fail_to_write(path_, cause == EEXIST ? std::string(exists_already) : std::generic_category().message(cause));
  }
  draft_.clear();
  if (const Descriptor folder = open_descriptor(fs::path(target_).parent_path(), O_RDONLY); folder.get() >= 0) {
    fsync(folder.get());  // Not all file systems can, and the file is whole anyway.
  }
}

void replace_file(const std::string& path, std::string_view bytes) {
  refuse_read_only(path);
  AtomicFile file(path, AtomicFile::IfExists::replace);
  file.append(bytes);
  file.commit();
}

// The lock is a file of its own, since an AtomicFile gives the path a new inode.
FileLock::FileLock(const std::string& path, double seconds) : name_(behind_links(path) += ".lock") {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::duration<double>(seconds);
  do {
    Descriptor file = open_descriptor(name_, O_RDWR | O_CREAT | O_NOFOLLOW);
    // Another user's lock file may be closed to this one. Its holder is about to remove it.
    if (const int cause = errno; file.get() < 0 && (cause != EACCES || access(name_.c_str(), F_OK) != 0)) {
      fail_by_errno("write", path, cause);
    }
    // Any error but "busy" is a file system without locks. The last holder may have removed the file just locked.
    if (file.get() >= 0 && (flock(file.get(), LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) &&
        still_named(file.get(), name_)) {
      descriptor_ = std::move(file);
      return;
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  } while (std::chrono::steady_clock::now() < deadline);
  fail(ErrorCode::io, "cannot write '{}': another job has held '{}' for {} s.", path, name_, seconds);
}

FileLock::~FileLock() { unlink(name_.c_str()); }

}  // namespace dtfft::detail
