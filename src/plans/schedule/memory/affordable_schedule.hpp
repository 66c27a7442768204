#pragma once

#include <functional>

#include "plans/schedule/scheduler.hpp"

namespace dtfft::detail {

/// Runs `work` on all ranks, and gives the largest of its results.
using LargestOnAllRanks = std::function<Index(const std::function<Index()>& work)>;

/// The fastest Schedule that keeps every rank's workspace within its bounds. It gives up overlap first, then runs the
/// batch in parts, and then each field in rounds. If none fits max_workspace, it is the one that comes closest. By
/// default this rank stands for all, which serves for a prediction.
Schedule make_affordable_schedule(
    const Problem& problem, const Spaces& spaces, const Choices& choices, const Platform& platform, const Task& task,
    const LargestOnAllRanks& largest = [](const auto& work) { return work(); });

}  // namespace dtfft::detail
