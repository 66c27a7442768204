#include "runtime/mpi/communicators.hpp"

#include "runtime/hooks.hpp"
#include "runtime/mpi/cuda_aware_mpi.hpp"

namespace dtfft::detail {

Communicators::Communicators(const Communicator& ranks, Device device, GpuAwareMpi gpu_aware_mpi)
    : all(ranks),
      node(ranks.node()),
      map(all.rank(), all.all_gather_one(node.all_gather_one(all.rank()).front()), device) {
  map.message_limit = test_hooks().message_limit;
  map.one_gpu_per_node = !test_hooks().gpus_are_distinct;
  if (device != Device::cuda) {
    return;
  }
  all.together([&] {
    gpu = cuda().current_device();
    gpu_id = cuda().device_id();
  });
  map.one_gpu_per_node = !all.any(node.all_gather_one(gpu_id).front() != gpu_id) && map.one_gpu_per_node;
  map.gpu_aware_mpi = gpu_aware_mpi == GpuAwareMpi::automatic ? !all.any(!mpi_is_cuda_aware() || is_open_mpi_before_5())
                                                              : gpu_aware_mpi == GpuAwareMpi::on;
  int thread_level = MPI_THREAD_SINGLE;
  check_mpi(MPI_Query_thread(&thread_level), "MPI_Query_thread");
  map.plans_may_overlap = all.any(thread_level == MPI_THREAD_MULTIPLE);
}

}  // namespace dtfft::detail
