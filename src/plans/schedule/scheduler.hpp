#pragma once

#include "geometry/schedule.hpp"
#include "plans/schedule/choices.hpp"
#include "plans/schedule/exchange/chunking.hpp"
#include "plans/schedule/platform.hpp"
#include "plans/schedule/route/spaces.hpp"

namespace dtfft::detail {

/// How much time a Schedule gives up to save workspace. It is the same on all ranks.
struct WorkspaceSaving {
  Overlap overlap = Overlap::both_sides;
  Index parts = 1;  ///< Of the batch, which run one after another. It divides the number of fields.
  int rounds = 1;   ///< Above 1, a part is one field, which stays in the caller's output between its Stages.
};

/// What a Schedule counts against max_workspace. In rounds, a CPU process also grows by the pages of its peers' Inboxes
/// that it writes to, which is about one Inbox.
Index limited_bytes(const Schedule& schedule, const Problem& problem);

/// One rank's Schedule for a Task. It needs no MPI and no GPU.
Schedule make_schedule(const Problem& problem, const Spaces& spaces, const Choices& choices, const Platform& platform,
                       const Task& task, WorkspaceSaving saving = {});

}  // namespace dtfft::detail
