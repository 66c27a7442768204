#pragma once

#include <optional>
#include <string>
#include <vector>

#include "support/oracle.hpp"

namespace dtfft::test {

/// An expression of a formula, with its value by the oracle.
struct Term {
  std::string text;
  std::optional<Space> space;
  bool is_complex = false;
  Values values{};        ///< One, if it has no space.
  long double error = 0;  ///< A bound on the error of any of them, in units of round-off. 0 for an exact one.
};

/// One argument of a RandomFormula.
struct DrawnArgument {
  enum class Type { field, table, local_table, number, bins };

  Type type;
  Term before;  ///< Its `text` is the name.
  std::optional<Term> after{};
  std::vector<int> axes{};  ///< Of a table.
};

/// A formula that uses any of the language, in such a way that round-off changes little.
struct RandomFormula {
  std::string text;
  std::vector<DrawnArgument> arguments;
  bool feeds_sums_back = false;  ///< Whether a field may depend on the order in which a sum was taken.
};

RandomFormula random_formula(const Problem& problem, std::uint64_t seed);

}  // namespace dtfft::test
