#pragma once

#include "geometry/formula/phases.hpp"
#include "plans/schedule/route/global_stages.hpp"

// A Program is a pointwise step of a Stage, whose fields stand along the batch axis. So it may change the size of the
// batch, and chunks, Inboxes and the placement of Areas need to know nothing else about formulas.
//
// An engine is offered the step with the transforms on both sides of it (a turn), then with those before it (a tail),
// and then with those after it (a head). If it takes none, the device runs the step as a Stage of its own.

namespace dtfft::detail {

/// The Stages of some Phases and of the transforms between them. A Phase shares a Stage with the transforms next to it
/// if their engine can do that. A chain of one field takes the Problem's whole batch, and for any other that is 1.
GlobalStages formula_stages(const Problem& problem, const Spaces& spaces, const EngineContext& context,
                            const PhaseChain& chain);

}  // namespace dtfft::detail
