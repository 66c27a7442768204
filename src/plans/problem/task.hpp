#pragma once

#include <dtfft/any_plan.hpp>
#include <memory>
#include <optional>
#include <string>

#include "geometry/formula/formula_graph.hpp"

namespace dtfft::detail {

/// One input or output of a Task.
struct Parameter {
  enum class Role { input, output, multiplier };

  Role role;
  Space space;
  const Declaration* declared =
      nullptr;  ///< In a formula. If that writes it, it is an output, even if it is also read.

  [[nodiscard]] bool is_output() const { return role == Role::output; }

  /// Whether it holds one field, which serves all fields of the batch.
  [[nodiscard]] bool is_shared() const { return role == Role::multiplier || declared != nullptr; }
};

/// All about a call that its Schedule depends on. It is the same on all ranks.
struct Task {
  Task(Operation what) : operation(what) {}  // NOLINT(google-explicit-constructor): the whole batch, and all sides.
  Task(Operation what, const Arguments& arguments);
  Task(std::shared_ptr<const FormulaGraph> graph, Index number);

  Operation operation;  ///< For a formula, that of a convolution, which is the smallest one.
  std::shared_ptr<const FormulaGraph> formula;
  Index formula_number = 0;     ///< A plan counts its formulas from 1.
  std::optional<Index> fields;  ///< If set, so many fields lie in arrays of their own.
  Sides sides = Sides::all;

  [[nodiscard]] bool is_transform() const {
    return operation == Operation::forward() || operation == Operation::backward();
  }
  [[nodiscard]] bool is_halo() const {
    return operation.type == Operation::Type::halo_fill || operation.type == Operation::Type::halo_add;
  }

  [[nodiscard]] bool has(Sides some) const { return (static_cast<unsigned>(sides) & static_cast<unsigned>(some)) != 0; }
  [[nodiscard]] bool has_side(int axis, bool high) const { return has(Sides{(high ? 2U : 1U) << 2 * axis}); }

  [[nodiscard]] int parameter_count() const;

  /// The inputs come first, and then the output, except in a formula. A halo's field is an output, although it is also
  /// read.
  [[nodiscard]] Parameter parameter(int index) const;

  /// Whether each field of a Parameter lies in an array of its own.
  [[nodiscard]] bool is_listed(Parameter parameter) const { return fields && !parameter.is_shared(); }
  [[nodiscard]] Index arrays_of(Parameter parameter) const { return parameter.is_shared() ? 1 : fields.value_or(1); }

  /// A call has a buffer for each array, Parameter by Parameter.
  [[nodiscard]] Index buffer_count() const;

  /// "halo fill from physical to physical, of 3 arrays, on x low".
  [[nodiscard]] std::string text() const;

  friend bool operator==(const Task&, const Task&) = default;
};

}  // namespace dtfft::detail
