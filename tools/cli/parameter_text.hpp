#pragma once

#include <dtfft/formula.hpp>
#include <string>
#include <vector>

#include "cli/output.hpp"

// What the arguments of a formula are, and the memory that they take.
namespace dtfft::cli {

/// On this rank. An argument that the formula neither reads nor writes may be null, and takes none.
Index argument_bytes(const FormulaParameter& parameter);
Index argument_bytes(const std::vector<FormulaParameter>& parameters);

/// A table, with a row for each.
std::string parameters_text(const std::vector<FormulaParameter>& parameters);

/// The members `arguments` and `argument_bytes`.
Json json_of(const std::vector<FormulaParameter>& parameters);

}  // namespace dtfft::cli
