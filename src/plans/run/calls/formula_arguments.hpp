#pragma once

#include <dtfft/formula.hpp>
#include <vector>

#include "plans/schedule/route/spaces.hpp"

namespace dtfft::detail {

std::vector<FormulaParameter> parameters_of(const Problem& problem, const Spaces& spaces, const FormulaGraph& formula);

/// The elements that an argument must have on this rank.
Index needed_elements(const Problem& problem, const Spaces& spaces, const Declaration& declared);

/// Throws unless there is an argument for each declared name, of its type, and writable if it is a result.
void check_types(const Problem& problem, const FormulaGraph& formula, FormulaArguments arguments);

}  // namespace dtfft::detail
