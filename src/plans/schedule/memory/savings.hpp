#pragma once

#include <vector>

#include "plans/schedule/choices.hpp"
#include "plans/schedule/platform.hpp"
#include "plans/schedule/route/spaces.hpp"
#include "plans/schedule/workspace_saving.hpp"

// The ways in which a Task can save workspace. affordable_schedule.hpp finds the first that is enough.

namespace dtfft::detail {

/// The rounds in which each of so many `parts` of a Task's fields can run, the fastest first.
std::vector<WorkspaceSaving> savings_in_rounds(const Problem& problem, const Spaces& spaces, const Choices& choices,
                                               const Platform& platform, const Task& task, Index parts);

/// What to try if the whole batch at once needs too much workspace, the fastest first.
std::vector<WorkspaceSaving> savings_for(const Problem& problem, const Spaces& spaces, const Choices& choices,
                                         const Platform& platform, const Task& task);

/// Whether a Task's fields have room to interleave, so that they could go through their rounds as one array.
bool may_be_one_array(const Problem& problem, const Task& task);

/// The ways to overlap that the options allow, the fastest first.
std::vector<Overlap> overlaps_for(const Problem& problem, const Choices& choices);

/// Messages between the CPUs of a node are copies, which are much faster in cache. So if a field goes there and back,
/// rounds save time as well as memory, and need no limit as a reason. Null if they do not apply.
const WorkspaceSaving* saving_at_no_cost(const std::vector<WorkspaceSaving>& savings, const Problem& problem,
                                         const Choices& choices, const Platform& platform);

}  // namespace dtfft::detail
