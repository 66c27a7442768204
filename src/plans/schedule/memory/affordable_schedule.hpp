#pragma once

#include <functional>
#include <vector>

#include "plans/schedule/scheduler.hpp"

// The bounds of the workspace of a transform, in local fields. A local field is a rank's largest share of the data, in
// any Decomposition on the way.
//
// - It is at most two.
// - A complex, out-of-place slab needs one if the back end maps its peers' memory. That does not hold on GPUs that span
//   nodes, or on GPUs whose output has gaps or fewer modes.
// - With `chunks` pinned above 1, it is at most three.
// - An engine that makes a real-to-real transform of a complex FFT and two RealToRealMaps needs up to three for `dct1`
//   and `dst1`. If it runs the only transformed axis of a real-to-real plan, it needs one more, or two more for those.
//
// A back end that stages GPU memory through the host also pins up to two local fields there.

namespace dtfft::detail {

/// Runs `work` on all ranks, and gives the largest of its results.
using LargestOnAllRanks = std::function<Index(const std::function<Index()>& work)>;

/// The fastest Schedule that keeps every rank's workspace within its bounds. It gives up overlap first, then runs the
/// batch in parts, and then each field in rounds. If none fits max_workspace, it is the one that comes closest. By
/// default this rank stands for all, which serves for a prediction.
Schedule make_affordable_schedule(
    const Problem& problem, const Spaces& spaces, const Choices& choices, const Platform& platform, const Task& task,
    const LargestOnAllRanks& largest = [](const auto& work) { return work(); });

/// What a new plan prepares: forward and backward. They take a plain batch, unless only interleaved fields fit
/// max_workspace.
std::vector<Task> first_tasks(const Problem& problem, const Spaces& spaces, const Choices& choices,
                              const Platform& platform, const LargestOnAllRanks& largest);

struct WorkspaceNeed {
  bool fits = true;  ///< Whether every rank keeps its max_workspace.
  Index limit = 0;   ///< A max_workspace that is enough for all ranks.
};

/// For the affordable Schedules of some Tasks.
WorkspaceNeed workspace_need(const Problem& problem, const Spaces& spaces, const Choices& choices,
                             const Platform& platform, const std::vector<Task>& tasks,
                             const LargestOnAllRanks& largest);

}  // namespace dtfft::detail
