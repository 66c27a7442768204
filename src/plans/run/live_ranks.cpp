#include "plans/run/live_ranks.hpp"

#include <limits>
#include <memory>
#include <optional>

#include "plans/choose/cost.hpp"

namespace dtfft::detail {
namespace {

/// The GPU on paper whose rates stand for all of a compute capability.
const char* typical_gpu(int capability) {
  if (capability >= 90) {
    return "h100";
  }
  return capability >= 80 ? "a100" : "v100";
}

class PolledMax {
 public:
  std::optional<int> poll(int value, MPI_Comm comm) {
    if (request_ == MPI_REQUEST_NULL) {
      value_ = value;
      check_mpi(MPI_Iallreduce(MPI_IN_PLACE, &value_, 1, MPI_INT, MPI_MAX, comm, &request_), "MPI_Iallreduce");
    }
    int ended = 0;
    check_mpi(MPI_Test(&request_, &ended, MPI_STATUS_IGNORE), "MPI_Test");
    return ended != 0 ? std::optional(value_) : std::nullopt;
  }

 private:
  MPI_Request request_ = MPI_REQUEST_NULL;
  int value_ = 0;
};

}  // namespace

Collectives collectives_of(const Communicator& ranks) {
  return {
      .rank = ranks.rank(),
      .max = [&ranks](double value) { return ranks.max(value); },
      .broadcast = [&ranks](const std::string& text) { return ranks.broadcast(text); },
      .gather = [&ranks](const std::string& text) { return ranks.gather(text); },
      .poll_max = [&ranks, max = std::make_shared<PolledMax>()](int value) { return max->poll(value, ranks.get()); }};
}

Platform platform_of(const Communicators& ranks) {
  Platform platform{ranks.map, {.ranks = ranks.all.size(), .ranks_per_node = ranks.node.size()}};
  const bool on_gpu = ranks.map.device == Device::cuda;
  platform.ranks.gpus_reach_other_nodes = gpus_reach_other_nodes(ranks);
  Machine& rates = platform.rates;
  if (on_gpu) {
    ranks.all.together([&] { platform.gpu = cuda().profile(); });
    platform.gpu = std::ranges::min(ranks.all.all_gather_one(platform.gpu), {}, &GpuProfile::capability);
    rates.gpu = typical_gpu(platform.gpu.capability);
  }
  rates = with_typical_rates(rates);
  if (on_gpu && ranks.map.one_gpu_per_node) {
    rates.memory_bandwidth /= ranks.node.size();
    rates.flops /= ranks.node.size();
    rates.node_bandwidth = rates.memory_bandwidth / 2;
  }
  return platform;
}

std::string LiveRanks::why_not_here(const Transport& transport, Index bytes) const {
  const auto failure = failures_.find(transport.name());
  return failure == failures_.end() ? transport.why_not_here(ranks_, bytes) : failure->second;
}

/// Trials and their scratch fields may take max_workspace, and most of the memory that the back ends leave free.
int LiveRanks::room_for_trials(const std::vector<CostedChoices>& candidates) const {
  Index bytes = 1;
  Index backend_bytes = 0;
  for (const CostedChoices& candidate : candidates) {
    bytes = std::max(bytes, candidate.workspace_bytes + trials_.field_bytes(candidate.choices));
    backend_bytes = std::max(backend_bytes, candidate.backend_bytes);
  }
  const Index sharers = ranks_.map.one_gpu_per_node ? ranks_.node.size() : 1;
  const Index free = std::max<Index>(available_bytes(ranks_.map.device) / sharers - backend_bytes, 0);
  const Index room = std::min(problem_.options.max_workspace.value(), free / 4 * 3);
  const Index here = std::min<Index>(room / bytes, std::numeric_limits<int>::max());
  const Index fewest = -ranks_.all.max(-here);
  return static_cast<int>(fewest);
}

}  // namespace dtfft::detail
