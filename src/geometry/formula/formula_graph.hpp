#pragma once

#include <string>
#include <vector>

#include "geometry/axis_fft.hpp"
#include "geometry/formula/value_graph.hpp"

// This folder needs no plan. It takes a formula's text through three forms, and all code is generated from the last.
//
// 1. parser.hpp checks types and spaces, and builds a FormulaGraph of real values. Complex arithmetic is spelt out and
//    equal values are merged, so a kernel needs only real operations.
// 2. timetable.hpp gives each transform, reduction and store its Moment.
// 3. phases.hpp gives each Phase its Program. What depends only on numbers is calculated on the host, and slow
//    functions of one axis go into tables. A Program that only hands the caller's arrays to a transform, or only stores
//    its result, is dropped.

namespace dtfft::detail {

/// What the meaning of a formula's text depends on.
struct FormulaSetting {
  int dimensions = 3;
  Kind kind = Kind::c2c;
  AxisFfts ffts{};  ///< The plan's forward transform.
  double forward_scale = 1;
  double backward_scale = 1;

  [[nodiscard]] bool is_complex(Space space) const {
    return kind == Kind::c2c || (kind == Kind::r2c && space == Space::spectral);
  }
};

/// One declared name, and so one argument of a call.
struct Declaration {
  enum class Type {
    field,        ///< In the Layout of its space.
    table,        ///< With an entry for each global index on one axis.
    local_table,  ///< Dense, with an entry for each of the rank's own indices on some axes.
    number,
    bins,
  };

  std::string name;
  Type type = Type::field;
  Space space = Space::physical;
  bool is_complex = false;
  std::vector<int> axes{};  ///< Of a table, the fastest first.
  Index count = 1;          ///< Of the bins.
  bool is_read = false;
  bool is_written = false;

  [[nodiscard]] bool is_on_host() const { return type == Type::number || type == Type::bins; }
};

/// A formula as data. An `array` or a `number` among its values is what an argument holds when the call begins.
struct FormulaGraph {
  /// What an argument holds when the call ends.
  struct Result {
    int argument;
    Parts value;  ///< It has all parts that the argument has.
  };

  FormulaSetting setting;
  std::vector<Declaration> declarations{};
  ValueGraph values{};
  std::vector<Result> results{};

  /// Which values the results depend on.
  [[nodiscard]] std::vector<bool> needed() const {
    std::vector<int> roots;
    for (const Result& result : results) {
      roots.insert(roots.end(), {result.value.re, result.value.im});
    }
    return values.needed_by(roots);
  }
};

/// The limits of a formula, which docs/formulas.md states.
constexpr std::size_t most_formula_bytes = std::size_t{256} << 10;
constexpr int most_formula_names = 256;
constexpr int most_formula_transforms = 256;
constexpr int most_formula_values = 16384;
constexpr int most_formula_depth = 100;
constexpr Index most_formula_bins = Index{1} << 20;

}  // namespace dtfft::detail
