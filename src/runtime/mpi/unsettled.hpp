#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <list>
#include <memory>
#include <new>
#include <utility>

// A plan ends without waiting for other ranks, so MPI may still be using some of its memory. That memory is kept,
// and is freed when a later plan is made or destroyed.
namespace dtfft::detail {

using SettledList = std::list<std::function<bool()>>;

/// Frees whichever of `more`, and of those from earlier calls, have settled. It keeps the rest, and returns
/// whether there is none.
bool release_settled(SettledList more = {}) noexcept;

/// Keeps `has_settled`, and so all that it has captured, until it returns true. It is asked now, and by each later
/// release_settled().
template <class Question>
void keep_until_settled(Question has_settled) noexcept {
  try {
    SettledList one;
    one.emplace_back() = std::move(has_settled);
    release_settled(std::move(one));
  } catch (const std::bad_alloc&) {  // Without the memory to note it, it is kept for good.
    alignas(Question) std::array<std::byte, sizeof(Question)> never_destroyed;
    new (never_destroyed.data()) Question(std::move(has_settled));
  }
}

/// For what a GPU that hangs may be using. Freeing it would wait for that GPU.
inline void keep_for_good(std::shared_ptr<void> owner) noexcept {
  keep_until_settled([owner = std::move(owner)] { return owner == nullptr; });
}

}  // namespace dtfft::detail
