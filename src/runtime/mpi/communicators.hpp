#pragma once

#include <dtfft/options.hpp>
#include <memory>
#include <string>

#include "geometry/rank_map.hpp"
#include "runtime/gpu/gpu.hpp"
#include "runtime/mpi/communicator.hpp"

namespace dtfft::detail {

class Watch;

/// The real ranks of a plan: their communicators, and where they run.
struct Communicators {
  /// Collective. For Device::cuda, throws on all ranks unless each has a GPU.
  Communicators(const Communicator& ranks, Device device, GpuAwareMpi gpu_aware_mpi = GpuAwareMpi::automatic);

  const Communicator& all;
  Communicator node;
  RankMap map;

  int gpu = -1;  ///< This rank's.
  GpuId gpu_id{};
  std::string peer_access_remark;  ///< Why `map.peer_access` is not NVLink.

  /// What a back end has set up for one trial, and will need for the next or for the plan itself.
  mutable std::shared_ptr<void> kept_while_planning;
  mutable bool binds_trial = false;  ///< Whether what is being bound is only a trial, which may have to be given up.
  mutable Index message_tags_taken = 0;  ///< Each trial takes a tag of its own, and so does the plan.
  mutable Watch* watch = nullptr;        ///< Within run_watched().
};

}  // namespace dtfft::detail
