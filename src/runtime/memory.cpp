#include "runtime/memory.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <limits>
#include <optional>
#include <string>

#include "runtime/gpu/gpu.hpp"
#include "runtime/hooks.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

namespace dtfft::detail {
namespace {

constexpr Index least_alignment = 256;
constexpr Index huge_page = Index{2} << 20;

/// Below this, asking the kernel what is free would take longer than the allocation.
constexpr Index checked_from = Index{64} << 20;

/// The number after `label` in a file of labels and numbers; with no label, the file's first word.
std::optional<Index> read_number(const std::string& path, std::string_view label = "") {
  std::ifstream file(path);
  std::string word;
  while (!label.empty() && file >> word && word != label) {
  }
  return file >> word ? parse_integer(word) : std::nullopt;
}

/// What is left under the limits of this process's control group and its parents. File pages count as free.
Index control_group_room() {
  Index room = std::numeric_limits<Index>::max();
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const bool unified = line.starts_with("0::");
    if (!unified && line.find(":memory:") == std::string::npos) {
      continue;
    }
    const std::string root = unified ? "/sys/fs/cgroup" : "/sys/fs/cgroup/memory";
    for (std::string path = root + line.substr(line.find(":/") + 1); path.size() >= root.size();
         path.resize(path.rfind('/'))) {
      if (const auto limit = read_number(path + (unified ? "/memory.max" : "/memory.limit_in_bytes"))) {
        const std::string usage = path + "/memory.stat";
        room = std::min(room, *limit - read_number(usage, unified ? "anon" : "total_rss").value_or(0) -
                                  read_number(usage, unified ? "shmem" : "total_shmem").value_or(0));
      }
    }
  }
  return std::max<Index>(room, 0);
}

Memory allocate_host(Index bytes) {
  // Linux grants more than it has, and kills the process that then touches it.
  if (bytes >= checked_from) {
    if (const Index room = available_bytes(Device::cpu); bytes > room) {
      fail(ErrorCode::out_of_memory, "{} bytes ({}) of host memory are needed, but {} are available. Use more nodes.",
           bytes, bytes_text(static_cast<double>(bytes)), room);
    }
  }
  const Index alignment = bytes >= huge_page ? huge_page : least_alignment;
  void* memory = nullptr;
  if (posix_memalign(&memory, alignment, bytes) != 0) {
    fail(ErrorCode::out_of_memory, "{} bytes ({}) of host memory are needed, but the system refused them.", bytes,
         bytes_text(static_cast<double>(bytes)));
  }
  if (bytes >= huge_page) {
    madvise(memory, bytes, MADV_HUGEPAGE);  // Strided passes miss the TLB far less. Only advice.
  }
  return {memory, [](void* p) { std::free(p); }};
}

}  // namespace

Memory allocate(Device device, Index bytes) {
  if (bytes == 0) {
    return {};
  }
  fault_point("allocating memory", ErrorCode::out_of_memory);
  return device == Device::cuda ? cuda().allocate(bytes) : allocate_host(bytes);
}

}  // namespace dtfft::detail

dtfft::Index dtfft::available_bytes(Device device) {
  // An integrated GPU has the host's memory, and CUDA would count the page cache as taken.
  if (device == Device::cuda && !detail::cuda().is_integrated()) {
    return detail::cuda().free_bytes();
  }
  const auto kibibytes = detail::read_number("/proc/meminfo", "MemAvailable:");
  return std::min(kibibytes ? *kibibytes * 1024 : std::numeric_limits<Index>::max(), detail::control_group_room());
}

void* dtfft::allocate_bytes(Device device, std::size_t bytes, int gpu) {
  if (static_cast<Index>(bytes) < 0) {
    detail::fail(ErrorCode::out_of_memory, "{} bytes are more than can be addressed.", bytes);
  }
  const detail::DeviceScope scope(device == Device::cuda ? gpu : -1);
  detail::Memory memory = detail::allocate(device, static_cast<Index>(bytes));
  if (bytes > 0 && device == Device::cuda) {
    detail::cuda().zero(memory.get(), static_cast<Index>(bytes), nullptr);
    detail::cuda().synchronize(nullptr);
  } else if (bytes > 0) {
    std::memset(memory.get(), 0, bytes);
  }
  return memory.release();
}

void dtfft::free_bytes(Device device, void* memory) noexcept {
  if (device == Device::cpu) {
    std::free(memory);
  } else if (memory != nullptr && detail::cuda_if_built() != nullptr) {
    detail::cuda_if_built()->release(memory);
  }
}

void dtfft::copy_bytes(Device device, void* to, const void* from, std::size_t bytes) {
  if (bytes == 0) {
    return;
  }
  if (to == nullptr || from == nullptr) {
    detail::refuse("copying {} bytes needs two pointers, but one is null.", bytes);
  }
  if (device == Device::cuda) {
    // The work to wait for is on the GPU that holds the memory, which need not be the current one.
    const detail::DeviceScope scope(std::max(detail::cuda().facts_of(to).owner, detail::cuda().facts_of(from).owner));
    detail::cuda().synchronize_device();
    detail::cuda().copy(to, from, static_cast<Index>(bytes), nullptr);
    detail::cuda().synchronize(nullptr);
  } else {
    std::memmove(to, from, bytes);
  }
}
