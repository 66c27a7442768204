#pragma once

#include "plans/schedule/memory/caller_arrays.hpp"
#include "plans/schedule/route/stage_chain.hpp"
#include "plans/schedule/workspace_saving.hpp"

namespace dtfft::detail {

/// Adds the steps of a formula or a convolution.
void add_formula(const ScheduleInputs& inputs, const WorkspaceSaving& saving, const CallerArrays& arrays,
                 Schedule& schedule);

}  // namespace dtfft::detail
