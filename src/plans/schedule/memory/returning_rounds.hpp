#pragma once

#include "plans/schedule/memory/caller_arrays.hpp"
#include "plans/schedule/route/stage_chain.hpp"

namespace dtfft::detail {

/// Whether a transform's data visits other ranks for one Stage, and then returns to the Boxes that it left. All other
/// transforms come before that visit, or all after it. The answer is the same on all ranks.
bool returns_after_one_stage(const Problem& problem, const GlobalStages& stages);

/// Adds the steps of such an Itinerary, of one array. The field rests in the caller's arrays, and each round takes a
/// Slice to the other ranks, transforms it, and brings it back to its place. So nothing waits in tiles. A rank whose
/// Layouts do not allow that keeps the whole field in its workspace.
void add_returning_rounds(const ScheduleInputs& inputs, int rounds, const Itinerary& itinerary,
                          const CallerArrays& arrays, Schedule& schedule);

}  // namespace dtfft::detail
