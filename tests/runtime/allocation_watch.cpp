#include "allocation_watch.hpp"

#include <dlfcn.h>
#include <execinfo.h>
#include <fmt/format.h>
#include <malloc.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <mutex>
#include <span>
#include <string_view>
#include <utility>

namespace dtfft::test {
namespace {

std::atomic<bool> watching = false;
std::mutex noted_mutex;
std::vector<Allocation> noted;

/// Whether a library allocates only on behalf of its caller, or is the one that calls the tests.
bool is_runtime(std::string_view file) {
  constexpr std::array prefixes{"libc.so", "libstdc++", "libc++", "libgcc_s", "libpthread", "libfmt", "libgtest"};
  return std::any_of(prefixes.begin(), prefixes.end(), [&](const char* prefix) { return file.starts_with(prefix); });
}

Allocation describe_caller(std::size_t bytes) {
  Dl_info program{};
  dladdr(&watching, &program);
  std::array<void*, 64> frames{};
  const int depth = backtrace(frames.data(), static_cast<int>(frames.size()));

  Allocation allocation{bytes, "", ""};
  for (void* const frame : std::span(frames).first(depth)) {
    Dl_info object{};
    if (dladdr(frame, &object) == 0) {
      continue;
    }
    const std::string_view path = object.dli_fname;
    const std::string_view file = path.substr(path.rfind('/') + 1);
    const auto offset = static_cast<char*>(frame) - static_cast<char*>(object.dli_fbase);
    allocation.stack += fmt::format("  {} {:#x}\n", file, offset);
    if (object.dli_fbase != program.dli_fbase && !is_runtime(file)) {
      allocation.library = file;  // The outermost one stays: the one that dtfft called.
    }
  }
  return allocation;
}

}  // namespace

void note_allocation(std::size_t bytes) {
  thread_local bool noting = false;  // Taking a note allocates too.
  if (!watching || noting) {
    return;
  }
  noting = true;
  Allocation allocation = describe_caller(bytes);
  const std::lock_guard lock(noted_mutex);
  noted.push_back(std::move(allocation));
  noting = false;
}

std::vector<Allocation> allocations_during(const std::function<void()>& work) {
  watching = true;
  try {
    work();
  } catch (...) {
    watching = false;
    throw;
  }
  watching = false;
  const std::lock_guard lock(noted_mutex);
  return std::exchange(noted, {});
}

}  // namespace dtfft::test

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" {

#if DTFFT_SANITIZED

// AddressSanitizer has replaced the allocator already, and calls this after every allocation.
void __sanitizer_malloc_hook(const volatile void* /*memory*/, std::size_t bytes) {
  dtfft::test::note_allocation(bytes);
}

#else

void* __libc_malloc(std::size_t bytes);
void* __libc_calloc(std::size_t count, std::size_t bytes);
void* __libc_realloc(void* memory, std::size_t bytes);
void* __libc_memalign(std::size_t alignment, std::size_t bytes);

void* malloc(std::size_t bytes) noexcept {
  dtfft::test::note_allocation(bytes);
  return __libc_malloc(bytes);
}

void* calloc(std::size_t count, std::size_t bytes) noexcept {
  dtfft::test::note_allocation(count * bytes);
  return __libc_calloc(count, bytes);
}

void* realloc(void* memory, std::size_t bytes) noexcept {
  dtfft::test::note_allocation(bytes);
  return __libc_realloc(memory, bytes);
}

void* memalign(std::size_t alignment, std::size_t bytes) noexcept {
  dtfft::test::note_allocation(bytes);
  return __libc_memalign(alignment, bytes);
}

void* aligned_alloc(std::size_t alignment, std::size_t bytes) noexcept { return memalign(alignment, bytes); }

int posix_memalign(void** memory, std::size_t alignment, std::size_t bytes) noexcept {
  *memory = memalign(alignment, bytes);
  return *memory == nullptr ? ENOMEM : 0;
}

#endif
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
