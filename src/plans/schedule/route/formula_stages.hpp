#pragma once

#include "geometry/formula/phases.hpp"
#include "plans/schedule/route/global_stages.hpp"

namespace dtfft::detail {

/// The Stages of some Phases and of the transforms between them. A Phase shares a Stage with the transforms next to it
/// if their engine can do that. A chain of one field takes the Problem's whole batch, and for any other that is 1.
GlobalStages formula_stages(const Problem& problem, const Spaces& spaces, const EngineContext& context,
                            const PhaseChain& chain);

}  // namespace dtfft::detail
