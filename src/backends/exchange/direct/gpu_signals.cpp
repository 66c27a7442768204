#include "backends/exchange/direct/gpu_signals.hpp"

#include <algorithm>
#include <utility>

#include "runtime/hooks.hpp"
#include "runtime/host/descriptor_passing.hpp"

namespace dtfft::detail {

WorkspaceMemory map_on_node(const Communicators& ranks, Index bytes) {
  const Communicator& node = ranks.node;
  std::shared_ptr<std::vector<SharedGpuMemory>> mapped;
  WorkspaceMemory memory;
  Descriptor mine;
  node.together([&] {
    bytes = SharedGpuMemory::mappable_bytes(ranks.gpu, std::max<Index>(bytes, 1));
    mapped = std::make_shared<std::vector<SharedGpuMemory>>(1, SharedGpuMemory::create(ranks.gpu, bytes));
    memory = {.own = mapped->front().data(), .owner = mapped};
    mine = mapped->front().exported();
  });
  const std::vector<Index> sizes = node.all_gather_one(bytes);
  for (int owner = 0; owner < node.size(); ++owner) {
    const bool is_mine = owner == node.rank();
    const Descriptor file =
        broadcast_descriptor(node, is_mine ? std::exchange(mine, Descriptor()) : Descriptor(), owner);
    node.together([&] {
      if (!is_mine) {
        mapped->push_back(SharedGpuMemory::import(ranks.gpu, sizes[owner], file));
      }
      memory.near.push_back(is_mine ? memory.own : mapped->back().data());
    });
  }
  return memory;
}

GpuSignals::GpuSignals(const Communicators& ranks) : ranks_(ranks), flag_count_(flags_per_peer * ranks.node.size()) {
  const Index bytes = flag_count_ * Index{sizeof(std::uint32_t)};
  flags_ = map_on_node(ranks, bytes);
  ranks.node.together([&] {
    flushes_ = can_flush_remote_writes(ranks.gpu);
    operations_.reserve(2 * ranks.map.near.size());
    GpuObject stream = cuda().make_stream();
    cuda().zero(flags_.own, bytes, stream.get());
    cuda().synchronize(stream.get());
    if (ranks.binds_trial) {
      set_flags_ = cuda().allocate_pinned(bytes);
      std::fill_n(reinterpret_cast<std::uint32_t*>(set_flags_.get()), flag_count_, 1);
      forcing_stream_ = std::move(stream);
    }
  });
}

const std::uint32_t* GpuSignals::flag(Signal signal, int owner, int sender) const {
  const auto* const flags = reinterpret_cast<const std::uint32_t*>(flags_.near[ranks_.map.index_on_node(owner)]);
  return flags + flags_per_peer * ranks_.map.index_on_node(sender) + static_cast<int>(signal);
}

void GpuSignals::send(Signal signal, std::span<const int> ranks, Stream stream) {
  if ((ranks_.watch != nullptr) && fault_is_wanted("losing a GPU's Signal")) {
    return;
  }
  operations_.clear();
  for (const int rank : ranks) {
    operations_.push_back(flag_write(flag(signal, rank, ranks_.map.rank), 1));
  }
  enqueue_operations(operations_, ranks_.gpu, stream);
}

void GpuSignals::receive(Signal signal, std::span<const int> ranks, Stream stream) {
  operations_.clear();
  for (const int rank : ranks) {
    operations_.push_back(flag_wait(flag(signal, ranks_.map.rank, rank), 1, flushes_ && rank == ranks.back()));
  }
  for (const int rank : ranks) {
    operations_.push_back(flag_write(flag(signal, ranks_.map.rank, rank), 0));
  }
  enqueue_operations(operations_, ranks_.gpu, stream);
}

void GpuSignals::force() const {
  if (cuda().is_idle(forcing_stream_.get())) {
    cuda().copy(flags_.own, set_flags_.get(), flag_count_ * Index{sizeof(std::uint32_t)}, forcing_stream_.get());
  }
}

}  // namespace dtfft::detail
