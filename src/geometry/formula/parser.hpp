#pragma once

#include <string_view>

#include "geometry/formula/formula_graph.hpp"

namespace dtfft::detail {

/// Reads the language of docs/formulas.md. An error gives the line, the column and what would be right.
FormulaGraph parse_formula(std::string_view text, FormulaSetting setting);

}  // namespace dtfft::detail
