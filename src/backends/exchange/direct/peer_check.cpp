#include "backends/exchange/direct/peer_check.hpp"

#include <optional>
#include <thread>

#include "backends/exchange/direct/direct.hpp"
#include "kernels/compile/compiler.hpp"
#include "runtime/hooks.hpp"
#include "runtime/mpi/unsettled.hpp"
#include "runtime/mpi/watch.hpp"
#include "support/fail.hpp"
#include "tuning/decision.hpp"

namespace dtfft::detail {
namespace {

/// It needs well under a millisecond, unless other processes share the GPU.
constexpr double peer_check_seconds = 10;

constexpr int marking_threads = 256;
constexpr Index marks_per_writer = Index{32} * marking_threads;

constexpr const char* marking_source = R"(
extern "C" __global__ void store_marks(long long* marks, long long first) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  marks[i] = first + i;
})";

/// No stream waits for a flag before the host has seen it, so a write that is lost holds up nothing.
class PeerCheck {
 public:
  /// Collective on the node.
  PeerCheck(const Communicators& ranks, std::shared_ptr<GpuSignals> signals)
      : ranks_(ranks), me_(ranks.map.rank), peers_(ranks.map.near), signals_(std::move(signals)) {
    std::erase(peers_, me_);
    marks_ = map_on_node(ranks, mark_bytes());
    ranks.node.together([&] {
      kernel_.emplace(Compiler(cuda().profile().capability), marking_source, "store_marks");
      found_ = cuda().allocate_pinned(mark_bytes());
      stream_ = cuda().make_stream();
      cuda().zero(marks_.own, mark_bytes(), stream_.get());
      cuda().synchronize(stream_.get());
    });
  }

  void write() {
    if (const auto& before_peer_check = test_hooks().before_peer_check) {
      before_peer_check(stream_.get());
    }
    for (const int owner : peers_) {
      Index* marks = marks_of(me_, marks_.near[ranks_.map.index_on_node(owner)]);
      Index first = first_mark(me_, owner);
      std::array<void*, 2> arguments{static_cast<void*>(&marks), &first};
      if (!fault_is_wanted("losing a kernel's stores to a peer")) {
        kernel_.value().launch(marks_per_writer / marking_threads, marking_threads, arguments.data(), stream_.get());
      }
    }
    signals_->send(Signal::filled, peers_, stream_.get());
    wait();
  }

  /// Once all ranks have written.
  void read() {
    auto* const flag = reinterpret_cast<std::uint32_t*>(found_.get());
    for (const int writer : peers_) {
      cuda().copy(flag, signals_->flag(Signal::filled, me_, writer), sizeof *flag, stream_.get());
      wait();
      if (*flag != 1) {
        fail(ErrorCode::gpu, "the flag that rank {} set on the GPU of rank {} did not arrive.", writer, me_);
      }
    }
    signals_->receive(Signal::filled, peers_, stream_.get());
    cuda().copy(found_.get(), marks_.own, mark_bytes(), stream_.get());
    wait();
    for (const int writer : peers_) {
      const Index* const marks = marks_of(writer, found_.get());
      for (Index i = 0; i < marks_per_writer; ++i) {
        if (marks[i] != first_mark(writer, me_) + i) {
          fail(ErrorCode::gpu, "what rank {} wrote to the GPU of rank {} did not arrive.", writer, me_);
        }
      }
    }
  }

  void wait() const {
    while (!cuda().is_idle(stream_.get())) {
      keep_watch(ranks_);
      std::this_thread::yield();
    }
  }

 private:
  [[nodiscard]] Index mark_bytes() const { return ranks_.node.size() * marks_per_writer * Index{sizeof(Index)}; }

  [[nodiscard]] Index* marks_of(int writer, std::byte* all) const {
    return reinterpret_cast<Index*>(all) + ranks_.map.index_on_node(writer) * marks_per_writer;
  }

  [[nodiscard]] Index first_mark(Index writer, Index owner) const {
    return 1 + (writer * ranks_.map.size() + owner) * marks_per_writer;
  }

  const Communicators& ranks_;
  int me_;
  std::vector<int> peers_;
  std::shared_ptr<GpuSignals> signals_;
  WorkspaceMemory marks_;
  std::optional<Kernel> kernel_;
  Memory found_;
  GpuObject stream_;
};

}  // namespace

void check_peer_writes(const Communicators& ranks, const std::shared_ptr<GpuSignals>& signals) {
  std::shared_ptr<PeerCheck> check;
  map_together(ranks, [&] { check = std::make_shared<PeerCheck>(ranks, signals); });
  try {
    run_watched(ranks, peer_check_seconds, [&] { check->write(); });
    run_watched(ranks, peer_check_seconds, [&] { check->read(); });
  } catch (const Error& failure) {
    try {
      run_watched(ranks, peer_check_seconds, [&] { check->wait(); });
    } catch (const Error& error) {
      keep_for_good(check);
      throw GpuIsStuck(
          fmt::format("a GPU hangs or fails when it writes to another: {} Run again with "
                      "NCCL_P2P_DISABLE=1, and ask your site about PCI ACS and the IOMMU.",
                      error.what()));
    }
    throw TransportUnavailable(
        fmt::format("backend=direct needs peer access that works, but {} Use nccl or p2p.", failure.what()));
  }
}

}  // namespace dtfft::detail
