#include "plans/run/system_info.hpp"

#include "backends/exchange/transport.hpp"
#include "backends/fft/engine.hpp"
#include "build_facts.hpp"
#include "kernels/copy/host_copy.hpp"
#include "plans/problem/option_text.hpp"
#include "plans/run/live_ranks.hpp"
#include "runtime/mpi/cuda_aware_mpi.hpp"
#include "runtime/mpi/rank_info.hpp"
#include "runtime/mpi/underlay.hpp"
#include "support/names.hpp"

namespace dtfft::detail {
namespace {

Component backend_here(const Transport& transport, const Communicators& here) {
  const std::string name = name_of(transport.name());
  if (const std::string reason = transport.why_not(here.map, Workspace::own); !reason.empty()) {
    return {name, false, reason};
  }
  if (const std::string reason = transport.why_not_here(here, 0); !reason.empty()) {
    return {name, false, reason};
  }
  const TransportTraits traits = transport.traits(platform_of(here).ranks);
  if (traits.maps_peers && traits.trust == Trust::never) {
    return {name, false, here.peer_access_remark};
  }
  return {name, true, traits.stages_through_host ? "through pinned host memory" : ""};
}

/// `missing` says why the device is not there, if it is not.
std::vector<Component> backends_on(const Communicator& ranks, Device device, const std::string& missing) {
  std::optional<Communicators> here;
  if (missing.empty()) {
    here.emplace(ranks, device);
  }
  std::vector<Component> found;
  for (const Transport* transport : all_transports()) {
    found.push_back(here ? backend_here(*transport, *here) : Component{name_of(transport->name()), false, missing});
  }
  return found;
}

std::string mpi_version_text() {
  const std::string version = mpi_library_version();
  const bool is_doubted = is_open_mpi_before_5(version) || has_ucx_without_cuda();
  const char* const aware = is_doubted ? ", CUDA-aware but trusted only with gpu_aware_mpi=on" : ", CUDA-aware";
  return std::string(split(version, ",\n").front()) + (mpi_is_cuda_aware() ? aware : ", not CUDA-aware");
}

}  // namespace

SystemInfo describe_system(MPI_Comm comm) {
  const Communicator ranks(comm);
  SystemInfo info;
  const auto add = [&](const std::vector<Component>& more) {
    info.libraries.insert(info.libraries.end(), more.begin(), more.end());
  };
  add({{"MPI", true, mpi_version_text()}});
  for (const FftEngine* engine : engines_of(Device::cpu)) {
    add(engine->libraries());
  }
  add({{"host loops", true, host_loops().front().name}});
  for (const FftEngine* engine : engines_of(Device::cuda)) {
    add(engine->libraries());
  }
  for (const Transport* transport : all_transports()) {
    add(transport->libraries());
  }
  add({{"HDF5", !hdf5_of_build.empty(), std::string(hdf5_of_build.empty() ? "not in this build" : hdf5_of_build)}});
  const std::string no_gpu = ranks.first_nonempty(why_no_gpu());
  if (no_gpu.empty()) {
    ranks.together([&] {
      add({{"CUDA driver", true, cuda().driver_version()}});
      info.gpus = cuda().devices();
    });
  }
  info.rank = describe_rank(ranks);
  info.rank.ignored_variables = ignored_variables();
  info.cpu_backends = backends_on(ranks, Device::cpu, "");
  info.gpu_backends = backends_on(ranks, Device::cuda, no_gpu.empty() ? "" : "there is no GPU: " + no_gpu);
  return info;
}

}  // namespace dtfft::detail
