#pragma once

#include "plans/schedule/route/stage_chain.hpp"
#include "plans/schedule/workspace_saving.hpp"

namespace dtfft::detail {

/// Adds the steps of an Itinerary whose blocks all lie in memory at once.
void add_chain(const ScheduleInputs& inputs, Itinerary itinerary, const WorkspaceSaving& saving, Schedule& schedule);

}  // namespace dtfft::detail
