#include "io/hdf5/disk_space.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "io/hdf5/library.hpp"
#include "support/descriptor.hpp"
#include "support/text.hpp"

namespace dtfft::detail {
namespace {

constexpr Index metadata_bytes = Index{128} << 10;

void check_system(int status) {
  if (status < 0) {
    throw FileFailure(std::strerror(errno));
  }
}

}  // namespace

void reserve_space(const AtomicFile& file, Index bytes) {
  struct stat status {};
  check_system(fstat(file.descriptor(), &status));
  const Index more = bytes + metadata_bytes;
  const auto refuse_because = [&](const std::string& why) {
    throw FileFailure(fmt::format("{} bytes ({}) are needed, but {}", status.st_size + more,
                                  bytes_text(static_cast<double>(status.st_size + more)), why));
  };
  if (rlimit limit{};
      getrlimit(RLIMIT_FSIZE, &limit) == 0 && static_cast<rlim_t>(status.st_size + more) > limit.rlim_cur) {
    refuse_because(fmt::format("ulimit -f allows {}", limit.rlim_cur));
  }
  // Asked first, since a failing fallocate fills the disk for a moment, and not every file system has that call.
  if (struct statvfs disk{}; fstatvfs(file.descriptor(), &disk) == 0 && disk.f_blocks > 0) {
    const auto room = static_cast<Index>((geteuid() == 0 ? disk.f_bfree : disk.f_bavail) * disk.f_frsize);
    if (more > room) {
      refuse_because(fmt::format("the disk has no space for them: {} more are free", room));
    }
  }
  if (fallocate(file.descriptor(), FALLOC_FL_KEEP_SIZE, status.st_size, more) != 0 &&
      (errno == ENOSPC || errno == EDQUOT || errno == EFBIG)) {
    refuse_because(fmt::format("the disk refused them ({})", std::strerror(errno)));
  }
}

void release_space(const AtomicFile& file) {
  struct stat status {};
  check_system(fstat(file.descriptor(), &status));
  check_system(ftruncate(file.descriptor(), status.st_size));
}

void flush_to_disk(const std::string& path) {
  const Descriptor file(open(path.c_str(), O_WRONLY | O_CLOEXEC));
  check_system(file.get());
  if (fsync(file.get()) != 0 && errno != EINVAL) {
    throw FileFailure(std::strerror(errno));
  }
}

}  // namespace dtfft::detail
