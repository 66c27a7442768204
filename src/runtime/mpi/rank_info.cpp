#include "runtime/mpi/rank_info.hpp"

#include <sched.h>

#include <cerrno>
#include <cstring>

#include "runtime/gpu/gpu.hpp"

namespace dtfft::detail {
namespace {

std::string host_name() {
  std::array<char, MPI_MAX_PROCESSOR_NAME> name{};
  int length = 0;
  check_mpi(MPI_Get_processor_name(name.data(), &length), "MPI_Get_processor_name");
  return name.data();
}

std::vector<int> allowed_cpus() {
  constexpr int most_cpus = 8192;  // Linux's own limit. It refuses a mask that is smaller than the machine's.
  std::array<cpu_set_t, most_cpus / CPU_SETSIZE> mask{};
  if (sched_getaffinity(0, sizeof mask, mask.data()) != 0) {
    fail(ErrorCode::internal, "sched_getaffinity failed: {}.", std::strerror(errno));
  }
  std::vector<int> cpus;
  for (int cpu = 0; cpu < most_cpus; ++cpu) {
    if (CPU_ISSET(cpu % CPU_SETSIZE, &mask[cpu / CPU_SETSIZE])) {
      cpus.push_back(cpu);
    }
  }
  return cpus;
}

void add_gpus(RankInfo& info) {
  for (int device = 0; device < gpu_count(); ++device) {
    info.gpus.push_back(cuda().uuid(device));
    if (device == cuda().current_device()) {
      info.gpu = info.gpus.back();
    } else if (cuda().can_access(device)) {
      info.peer_gpus.push_back(info.gpus.back());
    }
  }
}

}  // namespace

RankInfo describe_rank(const Communicator& ranks) {
  RankInfo info;
  info.node = ranks.node().all_gather_one(ranks.rank()).front();
  ranks.together([&] {
    info.host = host_name();
    info.cpus = allowed_cpus();
    add_gpus(info);
  });
  return info;
}

}  // namespace dtfft::detail
