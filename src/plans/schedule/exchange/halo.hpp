#pragma once

#include "plans/schedule/memory/caller_arrays.hpp"
#include "plans/schedule/route/stage_chain.hpp"

namespace dtfft::detail {

/// Adds the steps that fill ghost cells from their owners, or add them to their owners.
void add_halo(const ScheduleInputs& inputs, const CallerArrays& arrays, Schedule& schedule);

}  // namespace dtfft::detail
