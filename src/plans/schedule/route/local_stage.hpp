#pragma once

#include "geometry/stage.hpp"
#include "plans/schedule/route/spaces.hpp"

namespace dtfft::detail {

/// One rank's Stage for a GlobalStage, or for a chunk of it. `input` and `output` count the modes that are kept and
/// the points that are stored, as a GlobalStage does; the Stage's Boxes hold all. `arrays` are those of a formula.
Stage local_stage(const GlobalStage& global, Operand input, Operand output, const Views& arrays);

/// Views of spectral space, with zero Views for the zero slots of the axes that `ffts` leave alone.
Views with_other_zero_slots(const Problem& problem, Views views, const AxisFfts& ffts);

}  // namespace dtfft::detail
