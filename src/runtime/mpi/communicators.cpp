#include "runtime/mpi/communicators.hpp"

#include "runtime/gpu/peer_links.hpp"
#include "runtime/hooks.hpp"
#include "runtime/mpi/cuda_aware_mpi.hpp"
#include "runtime/mpi/underlay.hpp"

namespace dtfft::detail {
namespace {

/// The lowest rank's answer that is not empty. Collective.
std::string first_objection(const Communicator& ranks, const std::function<std::string()>& ask) {
  std::string own;
  ranks.together([&] { own = ask(); });
  return ranks.first_nonempty(own.empty() ? "" : fmt::format("on rank {}, {}", ranks.rank(), own));
}

/// Collective.
void judge_peer_access(Communicators& ranks, const std::string& hidden_gpu, std::span<const GpuId> near_gpus) {
  ranks.peer_access_remark = first_objection(ranks.all, why_peer_access_is_off);
  if (!ranks.peer_access_remark.empty()) {
    ranks.map.peer_access = PeerAccess::forbidden;
    return;
  }
  const auto lacks_nvlink = [&]() -> std::string {
    if (test_hooks().gpus_are_distinct) {
      return test_hooks().gpus_have_nvlink ? "" : "a test pretends that there is no NVLink";
    }
    return why_no_nvlink(ranks.gpu_id, near_gpus);
  };
  ranks.peer_access_remark = hidden_gpu.empty() ? first_objection(ranks.all, lacks_nvlink) : hidden_gpu;
  ranks.map.peer_access = ranks.peer_access_remark.empty() ? PeerAccess::nvlink : PeerAccess::doubtful;
}

bool mpi_seems_to_take_gpu_memory() {
  return mpi_is_cuda_aware() && !is_open_mpi_before_5() && !has_ucx_without_cuda();
}

}  // namespace

Communicators::Communicators(const Communicator& ranks, Device device, GpuAwareMpi gpu_aware_mpi)
    : all(ranks),
      node(ranks.node()),
      map(all.rank(), all.all_gather_one(node.all_gather_one(all.rank()).front()), device) {
  map.message_limit = test_hooks().message_limit;
  map.one_gpu_per_node = !test_hooks().gpus_are_distinct;
  std::vector<GpuId> near_gpus;
  std::string hidden_gpu;
  if (device == Device::cuda) {
    all.together([&] {
      gpu = cuda().current_device();
      gpu_id = cuda().device_id();
    });
    near_gpus = node.all_gather_one(gpu_id);
    std::erase(near_gpus, gpu_id);
    map.one_gpu_per_node = !all.any(!near_gpus.empty()) && map.one_gpu_per_node;
    hidden_gpu = first_objection(all, [&] { return why_not_visible(near_gpus); });
    // Cray's MPI fails on the memory of a GPU that the receiver cannot see.
    map.gpu_aware_mpi = gpu_aware_mpi == GpuAwareMpi::automatic
                            ? hidden_gpu.empty() && !all.any(!mpi_seems_to_take_gpu_memory())
                            : gpu_aware_mpi == GpuAwareMpi::on;
    int thread_level = MPI_THREAD_SINGLE;
    check_mpi(MPI_Query_thread(&thread_level), "MPI_Query_thread");
    map.plans_may_overlap = all.any(thread_level == MPI_THREAD_MULTIPLE);
  }
  if (!map.one_gpu_per_node) {
    judge_peer_access(*this, hidden_gpu, near_gpus);
  }
}

}  // namespace dtfft::detail
