// `direct` on GPUs: the ranks of a node map each other's workspace, and signal on their streams.
//
// Each rank has a flag for every peer and Signal. The peer sets it; the rank waits for it, and clears it. Between two
// ranks `free` and `filled` alternate, and each is sent after the other was cleared, so no Signal is lost. Since the
// values never change, a CUDA graph can replay these steps.
//
// Threads may run their plans in another order on each rank. A stream that waited for one plan would then hold up the
// other, which the peer needs first. So where MPI allows such threads, the hosts signal instead.
#include "backends/exchange/direct/direct.hpp"
#include "backends/exchange/direct/gpu_driver.hpp"
#include "backends/exchange/direct/host_signals.hpp"
#include "runtime/host/descriptor_passing.hpp"
#include "support/fail.hpp"

namespace dtfft::detail {
namespace {

struct PeerFlags {
  std::array<std::uint32_t, 2> signals;
  Index mark;  ///< For check_mappings().
};

/// Gives each rank of a node memory on its GPU that the others map. Collective on the node.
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

class GpuWindow final : public BoundDirect {
 public:
  explicit GpuWindow(const Communicators& ranks) : BoundDirect(ranks) {
    map_together(ranks, [&] {
      const Index bytes = ranks.node.size() * Index{sizeof(PeerFlags)};
      flags_ = map_on_node(ranks, bytes);
      ranks.node.together([&] {
        operations_.reserve(2 * ranks.map.near.size());
        cuda().zero(flags_.own, bytes, nullptr);
        cuda().synchronize(nullptr);
      });
      check_mappings();
    });
    if (ranks.map.plans_may_overlap) {
      map_together(ranks, [&] { host_signals_.emplace(ranks); });
    }
  }

  void send(Signal signal, std::span<const int> ranks, Stream stream) override {
    if (host_signals_) {
      synchronize(stream);
      host_signals_->send();
      return;
    }
    operations_.clear();
    for (const int rank : ranks) {
      operations_.push_back(flag_write(flag(signal, rank, ranks_.map.rank), 1));
    }
    enqueue_operations(operations_, ranks_.gpu, stream);
  }

  bool try_receive(Signal signal, std::span<const int> ranks, Stream stream) override {
    if (host_signals_) {
      return host_signals_->try_receive(ranks, *far_);
    }
    operations_.clear();
    for (const int rank : ranks) {
      operations_.push_back(flag_wait(flag(signal, ranks_.map.rank, rank), 1));
    }
    for (const int rank : ranks) {
      operations_.push_back(flag_write(flag(signal, ranks_.map.rank, rank), 0));
    }
    enqueue_operations(operations_, ranks_.gpu, stream);
    return true;
  }

  [[nodiscard]] bool blocks() const override { return !signals_need_host() || BoundDirect::blocks(); }
  [[nodiscard]] bool signals_need_host() const override { return ranks_.map.plans_may_overlap; }

 private:
  /// An address on a GPU, which the host cannot read.
  [[nodiscard]] PeerFlags* flags(int owner, int peer) const {
    return reinterpret_cast<PeerFlags*>(flags_.near[ranks_.map.index_on_node(owner)]) + ranks_.map.index_on_node(peer);
  }

  [[nodiscard]] const std::uint32_t* flag(Signal signal, int owner, int sender) const {
    return flags(owner, sender)->signals.data() + static_cast<int>(signal);
  }

  /// On some machines peer access is granted, and writes are lost. Every rank leaves a mark with every other.
  void check_mappings() const {
    const int me = ranks_.map.rank;
    const auto mark = [&](Index writer, Index owner) { return 1 + writer * ranks_.map.size() + owner; };
    ranks_.node.together([&] {
      for (const int owner : ranks_.map.near) {
        const Index written = mark(me, owner);
        cuda().copy(&flags(owner, me)->mark, &written, sizeof written, nullptr);
        cuda().synchronize(nullptr);
      }
    });
    std::vector<PeerFlags> found(ranks_.map.near.size());
    cuda().copy(found.data(), flags_.own, std::ssize(found) * Index{sizeof(PeerFlags)}, nullptr);
    cuda().synchronize(nullptr);
    for (const int writer : ranks_.map.near) {
      if (found[ranks_.map.index_on_node(writer)].mark != mark(writer, me)) {
        fail(ErrorCode::gpu, "what rank {} wrote to the GPU of rank {} did not arrive.", writer, me);
      }
    }
  }

  WorkspaceMemory flags_;
  std::vector<StreamOperation> operations_;
  std::optional<HostSignals> host_signals_;
};

}  // namespace

WorkspaceMemory map_gpu_workspaces(const Communicators& ranks, Index bytes) {
  WorkspaceMemory memory;
  map_together(ranks, [&] { memory = map_on_node(ranks, bytes); });
  return memory;
}

std::unique_ptr<BoundTransport> bind_gpu_window(const Communicators& ranks) {
  return std::make_unique<GpuWindow>(ranks);
}

}  // namespace dtfft::detail
