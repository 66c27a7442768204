#include "runtime/host/node_memory.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <numeric>

#include "geometry/box.hpp"
#include "runtime/hooks.hpp"
#include "runtime/host/descriptor_passing.hpp"
#include "support/fail.hpp"

namespace dtfft::detail {
namespace {

/// MPI's own shared memory grows as it is used, and a full /dev/shm is a bus error.
constexpr Index shared_memory_reserve = Index{4} << 20;

/// Every rank maps the whole file. One that outgrows its limit raises a signal.
bool limits_allow_mapping(Index bytes) {
  rlimit file{};
  if (getrlimit(RLIMIT_FSIZE, &file) == 0 && file.rlim_cur < static_cast<rlim_t>(bytes)) {
    return false;
  }
  void* const probe = mmap(nullptr, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return probe != MAP_FAILED && munmap(probe, bytes) == 0;
}

Descriptor nameless_file(Index bytes) {
  std::string name = "/dev/shm/dtfft-XXXXXX";
  Descriptor file(mkostemp(name.data(), O_CLOEXEC));
  if (file.get() < 0 || unlink(name.c_str()) != 0 || ftruncate(file.get(), bytes) != 0) {
    fail(ErrorCode::io, "a file of {} bytes cannot be made in /dev/shm: {}.", bytes, std::strerror(errno));
  }
  return file;
}

std::shared_ptr<std::byte> map_file(const Descriptor& file, Index bytes) {
  void* const memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
  if (memory == MAP_FAILED) {
    fail(ErrorCode::out_of_memory, "{} bytes cannot be mapped: {}.", bytes, std::strerror(errno));
  }
  return {static_cast<std::byte*>(memory), [bytes](std::byte* mapped) { munmap(mapped, bytes); }};
}

}  // namespace

void take_pages(std::byte* memory, Index bytes) {
  constexpr int populate_for_writing = 23;  // MADV_POPULATE_WRITE, from Linux 5.14 on.
  const auto into_page = static_cast<Index>(reinterpret_cast<std::uintptr_t>(memory) % page_bytes());
  if (madvise(memory - into_page, into_page + bytes, populate_for_writing) != 0) {
    if (errno == EFAULT || errno == ENOMEM) {
      fail(ErrorCode::out_of_memory, "the host or its /dev/shm has no room for {} bytes.", bytes);
    }
    std::memset(memory, 0, bytes);
  }
}

Index page_bytes() {
  static const Index bytes = sysconf(_SC_PAGESIZE);
  return bytes;
}

std::string NodeMemory::why_not(const Communicator& node, Index bytes, Index promised) {
  const Index total = node.sum(bytes + page_bytes());
  const Index needed = total + total / 16 + shared_memory_reserve * node.size();
  struct statvfs shared {};
  Index room = statvfs("/dev/shm", &shared) == 0 ? static_cast<Index>(shared.f_bavail * shared.f_frsize) : 0;
  room = std::max<Index>(room - node.sum(promised), 0);
  room = test_hooks().shared_memory_bytes < 0 ? room : test_hooks().shared_memory_bytes;
  if (needed > room) {
    return fmt::format("it needs {} bytes of /dev/shm, which has {} free", needed, room);
  }
  return limits_allow_mapping(needed) ? ""
                                      : fmt::format("it maps {} bytes, which ulimit -v or -f does not allow", needed);
}

NodeMemory::NodeMemory(const Communicator& node, Index bytes, bool takes_pages) {
  const std::vector<Index> sizes = node.all_gather_one(round_up(bytes, page_bytes()));
  const Index total = std::accumulate(sizes.begin(), sizes.end(), Index{0});
  Descriptor file;
  node.together([&] { file = node.rank() == 0 ? nameless_file(total) : Descriptor(); });
  file = broadcast_descriptor(node, std::move(file), 0);
  mapping_ = map_file(file, total);
  std::byte* next = mapping_.get();
  for (const Index size : sizes) {
    parts_.push_back(next);
    next += size;
  }
  if (takes_pages) {
    take_pages(parts_[node.rank()], sizes[node.rank()]);
  }
}

}  // namespace dtfft::detail
