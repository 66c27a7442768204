#pragma once

#include <vector>

#include "geometry/formula/program.hpp"

// What a Program asks of a GPU's kernel.
namespace dtfft::detail {

/// The compiler takes seconds for a loop that is unrolled to more instructions.
constexpr int most_unrolled_size = 2000;

/// Which instructions a value needs.
std::vector<bool> needed_for(const Program& program, Parts value);

/// About the GPU's instructions for one point.
int code_size(const Program& program);

/// The same if each field that leaves is calculated by itself.
int code_size_by_field(const Program& program);

/// Whether it divides or calls a function. That code has branches, and the compiler starts no load ahead of those.
bool has_branches(const Program& program);

/// Whether it stores or reduces.
inline bool has_effects(const Program& program) { return !program.stores.empty() || !program.reductions.empty(); }

/// Of all its reductions.
Index bin_count(const Program& program);

}  // namespace dtfft::detail
