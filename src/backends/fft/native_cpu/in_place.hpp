#pragma once

#include "geometry/stage.hpp"

namespace dtfft::detail::cpu {

/// Whether each line, or each plane if a Stage has two axes, is written where no other one is read, when the input and
/// the output are one array. Sweeps read all of a line or a plane before they write any of it.
bool sweeps_stay_in_place(const Stage& stage);

}  // namespace dtfft::detail::cpu
