#pragma once

#include "kernels/optimizer/line_optimizer.hpp"

namespace dtfft::detail {

/// The penalties that depend on how the turn kernel shares its steps among its threads. The others stay 0.
LineTerms turn_terms(const LineList& list, const LineChoice& choice, const GpuProfile& gpu);

}  // namespace dtfft::detail
