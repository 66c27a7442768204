#pragma once

#include <dtfft/any_plan.hpp>
#include <optional>
#include <string>

namespace dtfft::detail {

/// All about a call that its Schedule depends on. It is the same on all ranks.
struct Task {
  Task(Operation what) : operation(what) {}  // NOLINT(google-explicit-constructor): the whole batch, and all sides.
  Task(Operation what, const Arguments& arguments);

  Operation operation;
  std::optional<Index> fields;  ///< If set, so many fields lie in arrays of their own.
  Sides sides = Sides::all;

  [[nodiscard]] bool is_halo() const {
    return operation.type == Operation::Type::halo_fill || operation.type == Operation::Type::halo_add;
  }

  [[nodiscard]] bool has(Sides some) const { return (static_cast<unsigned>(sides) & static_cast<unsigned>(some)) != 0; }
  [[nodiscard]] bool has_side(int axis, bool high) const { return has(Sides{(high ? 2U : 1U) << 2 * axis}); }

  /// "halo fill from physical to physical, of 3 arrays, on x low".
  [[nodiscard]] std::string text() const;

  friend bool operator==(const Task&, const Task&) = default;
};

}  // namespace dtfft::detail
