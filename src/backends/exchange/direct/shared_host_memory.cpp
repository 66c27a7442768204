#include "backends/exchange/direct/shared_host_memory.hpp"

#include <fcntl.h>
#include <sys/mman.h>

#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <numeric>
#include <thread>

#include "runtime/host/descriptor_passing.hpp"
#include "support/fail.hpp"

namespace dtfft::detail {
namespace {

/// How often a rank looks for a Signal before it lets MPI and other processes run: for a few microseconds.
constexpr int looks_in_a_row = 2000;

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

/// Takes the pages near their owner. Where the kernel can, a lack of them is an error here, and not a signal later.
void take_pages(std::byte* memory, Index bytes) {
  constexpr int populate_for_writing = 23;  // MADV_POPULATE_WRITE, from Linux 5.14 on.
  if (madvise(memory, bytes, populate_for_writing) != 0) {
    if (errno == EFAULT || errno == ENOMEM) {
      fail(ErrorCode::out_of_memory, "/dev/shm has no room for {} bytes.", bytes);
    }
    std::memset(memory, 0, bytes);
  }
}

}  // namespace

/// What a rank writes, and its peers read, in the page before its part. A new file holds zeros.
struct SharedHostMemory::SignalBoard {
  std::atomic<std::uint64_t> sent;  ///< How many Signals the rank has sent.
  std::atomic<bool> gone;           ///< It will send no more.
};
static_assert(std::atomic<std::uint64_t>::is_always_lock_free);

SharedHostMemory::SharedHostMemory(const Communicators& ranks, Index bytes) : ranks_(ranks) {
  const Communicator& node = ranks.node;
  const std::vector<Index> sizes = node.all_gather_one(page_bytes() + round_up(bytes, page_bytes()));
  const Index total = std::accumulate(sizes.begin(), sizes.end(), Index{0});
  Descriptor file;
  node.together([&] { file = node.rank() == 0 ? nameless_file(total) : Descriptor(); });
  file = broadcast_descriptor(node, std::move(file), 0);
  mapping_ = map_file(file, total);
  for (Index rank = 0, offset = 0; rank < node.size(); offset += sizes[rank++]) {
    parts_.push_back(mapping_.get() + offset + page_bytes());
  }
  take_pages(parts_[node.rank()] - page_bytes(), sizes[node.rank()]);
  own_board_ = &board_of(ranks.map.rank);
}

SharedHostMemory::SignalBoard& SharedHostMemory::board_of(int rank) const {
  return *reinterpret_cast<SignalBoard*>(parts_[ranks_.map.index_on_node(rank)] - page_bytes());
}

void SharedHostMemory::send() { own_board_->sent.fetch_add(1, std::memory_order_release); }

bool SharedHostMemory::try_receive(std::span<const int> ranks, BoundTransport& far) const {
  const std::uint64_t awaited = own_board_->sent.load(std::memory_order_relaxed);
  int looks = 0;
  for (const int rank : ranks) {
    const SignalBoard& board = board_of(rank);
    while (board.sent.load(std::memory_order_acquire) < awaited) {
      if (++looks < looks_in_a_row) {
        continue;
      }
      if (board.gone.load(std::memory_order_acquire) && board.sent.load(std::memory_order_relaxed) < awaited) {
        fail(ErrorCode::invalid_state,
             "rank {} has destroyed its plan, or failed, without finishing this operation. All ranks must call it.",
             rank);
      }
      far.poll();
      ranks_.node.make_progress();
      std::this_thread::yield();
      return false;
    }
  }
  return true;
}

void SharedHostMemory::leave() noexcept { own_board_->gone.store(true, std::memory_order_release); }

}  // namespace dtfft::detail
