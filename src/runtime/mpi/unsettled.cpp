#include "runtime/mpi/unsettled.hpp"

#include <mutex>

#include "runtime/host/fork_watch.hpp"

namespace dtfft::detail {
namespace {

struct Unsettled {
  std::mutex mutex;
  SettledList kept;
  ForkWatch fork_watch;
};

}  // namespace

// Freeing one may end another plan, so the lock is not held meanwhile.
bool release_settled(SettledList more) noexcept {
  alignas(Unsettled) static std::array<std::byte, sizeof(Unsettled)> storage;
  static Unsettled& unsettled = *new (storage.data()) Unsettled;  // It outlives MPI and CUDA, so it is never destroyed.
  if (unsettled.fork_watch.is_in_child()) {
    return false;
  }
  {
    const std::lock_guard lock(unsettled.mutex);
    more.splice(more.end(), unsettled.kept);
  }
  more.remove_if([](const auto& has_settled) { return has_settled(); });
  const std::lock_guard lock(unsettled.mutex);
  unsettled.kept.splice(unsettled.kept.end(), more);
  return unsettled.kept.empty();
}

}  // namespace dtfft::detail
