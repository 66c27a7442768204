#pragma once

#include <string>

#include "kernels/pointwise/placed_program.hpp"

namespace dtfft::detail {

/// A Program as the CUDA struct `Formula`, which builds on program.cuh. Its functions `load`, `calculate` and `store`
/// take the `Values` of one point in turn. With `by_field`, `output<field>` also makes one of the fields that leave.
///
/// The source holds numbers alone, never a user's text. It has no place, count or stride, so Slices and ranks share it.
std::string program_source(const PlacedProgram& placed, bool by_field = false);

}  // namespace dtfft::detail
