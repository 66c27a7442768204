#pragma once

#include "plans/schedule/memory/caller_arrays.hpp"
#include "plans/schedule/schedule_builder.hpp"
#include "plans/schedule/workspace_saving.hpp"

namespace dtfft::detail {

/// Adds the steps of an Itinerary of one array that needs little workspace. Its Stages run in as many Slices as there
/// are rounds, each with an exchange of its own, and what they make waits for the next Stage in the caller's output.
void add_rounds(const ScheduleInputs& inputs, const WorkspaceSaving& saving, Itinerary itinerary,
                const CallerArrays& arrays, Schedule& schedule);

}  // namespace dtfft::detail
