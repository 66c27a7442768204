#include "io/transfer/transfer.hpp"

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <optional>

#include "io/hdf5/files.hpp"
#include "io/ranks/broadcast.hpp"
#include "io/ranks/steps.hpp"
#include "io/transfer/block_exchange.hpp"
#include "io/transfer/field_window.hpp"
#include "runtime/hooks.hpp"

namespace dtfft::detail {
namespace {

constexpr Index window_bytes = Index{256} << 20;

/// The parts of the dataset that are moved one after another, each through one window. Collective.
std::vector<Hyperslab> stretches_of(const Transfer& transfer) {
  const Hyperslab dataset = all_of(transfer.field.shape);
  if (transfer.limits.window == 0) {
    return {dataset};
  }
  const Patch& patch = transfer.field.patch;
  AxisOrder order = file_order(dataset.count.size());
  std::stable_sort(order.begin(), order.end(),
                   [&](std::size_t a, std::size_t b) { return std::abs(patch.stride[a]) > std::abs(patch.stride[b]); });
  const Index owned = volume(patch.slab.count);
  order = first_offered(transfer.comm, order, owned == transfer.comm.max(owned));
  return cut_into_stretches(dataset, transfer.chunks, transfer.limits.window / patch.element_bytes, order);
}

/// The blocks of a stretch that this rank reads or writes, one in each round, and the memory for them.
class OwnBlocks {
 public:
  /// Collective.
  OwnBlocks(const Transfer& transfer, const Hyperslab& stretch)
      : none_(all_of(Shape(stretch.count.size(), 0))), element_bytes_(transfer.field.patch.element_bytes) {
    const std::vector<int> has_file = transfer.comm.all_gather_one(transfer.has_file ? 1 : 0);
    const int ranks = std::accumulate(has_file.begin(), has_file.end(), 0);
    const int place = std::accumulate(has_file.begin(), has_file.begin() + transfer.comm.rank(), 0);
    const Index bytes_each = std::max(element_bytes_, transfer.scratch_bytes);
    transfer.comm.together([&] {
      if (transfer.has_file) {
        take_share(stretch, transfer.chunks, transfer.limits.block / bytes_each, place, ranks);
      }
      Index largest = 0;
      for (const Hyperslab& block : blocks_) {
        largest = std::max(largest, volume(block.count));
      }
      buffer_ = allocate(Device::cpu, largest * bytes_each);
    });
    rounds_ = transfer.comm.max(std::ssize(blocks_));
  }

  [[nodiscard]] Index rounds() const { return rounds_; }
  [[nodiscard]] bool has_block(Index round) const { return round < std::ssize(blocks_); }
  [[nodiscard]] Patch block(Index round) const {
    return dense_patch(has_block(round) ? blocks_[round] : none_, buffer_.get(), element_bytes_);
  }

 private:
  /// The ranks take consecutive portions in their order, so that slabs mostly stay with their owners. Each cuts only
  /// its own portions into blocks, so no rank lists them all.
  void take_share(const Hyperslab& stretch, const std::vector<ChunkGrid>& chunks, Index limit, int place, int ranks) {
    constexpr Index portions_per_rank = 8;
    const Index share = (volume(stretch.count) + ranks - 1) / ranks;
    Index passed = 0;
    for (const Hyperslab& portion : cut(stretch, chunks, std::max(limit, share / portions_per_rank))) {
      if ((passed + volume(portion.count) / 2) / share == place) {
        const std::vector<Hyperslab> blocks = cut(portion, chunks, limit);
        blocks_.insert(blocks_.end(), blocks.begin(), blocks.end());
      }
      passed += volume(portion.count);
    }
  }

  Hyperslab none_;
  Index element_bytes_;
  std::vector<Hyperslab> blocks_;
  Memory buffer_;
  Index rounds_ = 0;
};

void move_field(const Transfer& transfer, const BlockAccess& access, bool reads) {
  const Communicator& comm = transfer.comm;
  const std::vector<Hyperslab> stretches = stretches_of(transfer);
  const BlockExchange exchange(comm, transfer.field.patch, transfer.limits.block);
  std::optional<FieldWindow> window;
  comm.together([&] { window.emplace(transfer.field, stretches, transfer.limits.window > 0); });

  for (const Hyperslab& stretch : stretches) {
    const OwnBlocks own(transfer, stretch);
    Patch field;
    comm.together([&] { field = window->fetch(stretch, reads); });
    for (Index round = 0; round < own.rounds(); ++round) {
      const Patch block = own.block(round);
      if (!reads) {
        exchange.from_owners(field, block);
      }
      file_step(comm, transfer.task, [&] {
        if (own.has_block(round)) {
          access(block.slab, block.origin);
        }
      });
      if (reads) {
        exchange.to_owners(block, field);
      }
    }
    if (reads) {
      comm.together([&] { window->put_back(); });
    }
  }
}

}  // namespace

BufferLimits buffer_limits(Device device) {
  return {std::min(block_bytes, test_hooks().message_limit), device == Device::cpu ? 0 : window_bytes};
}

void Transfer::into_field(const BlockAccess& read) const { move_field(*this, read, true); }
void Transfer::out_of_field(const BlockAccess& write) const { move_field(*this, write, false); }

}  // namespace dtfft::detail
