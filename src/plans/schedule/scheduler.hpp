#pragma once

#include "geometry/schedule.hpp"
#include "plans/schedule/choices.hpp"
#include "plans/schedule/platform.hpp"
#include "plans/schedule/route/spaces.hpp"
#include "plans/schedule/workspace_saving.hpp"

namespace dtfft::detail {

/// What a Schedule counts against max_workspace. In rounds, a CPU process also grows by the pages of its peers' Inboxes
/// that it writes to, which is about one Inbox.
Index limited_bytes(const Schedule& schedule, const Problem& problem);

/// One rank's Schedule for a Task. It needs no MPI and no GPU.
Schedule make_schedule(const Problem& problem, const Spaces& spaces, const Choices& choices, const Platform& platform,
                       const Task& task, WorkspaceSaving saving = {});

}  // namespace dtfft::detail
