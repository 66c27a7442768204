#pragma once

#include <functional>
#include <map>
#include <optional>
#include <span>
#include <tuple>
#include <vector>

#include "geometry/formula/instruction.hpp"

namespace dtfft::detail {

/// Which of the `values` some `roots` depend on, themselves included. A value that `is_given` needs no operands.
std::vector<bool> needed_values(std::span<const Instruction> values, const std::vector<int>& roots,
                                const std::function<bool(int)>& is_given = {});

/// Real values, each of which is there once. Constants are folded as it grows.
class ValueGraph {
 public:
  [[nodiscard]] const Instruction& operator[](int value) const { return values_[value]; }
  [[nodiscard]] int size() const { return static_cast<int>(values_.size()); }

  /// A value that is no arithmetic, with its `axes` set.
  int add(const Instruction& value);

  int constant(double value) { return add({.constant = value}); }

  /// An arithmetic Op.
  int apply(Op op, int a, int b = no_value, int c = no_value);

  [[nodiscard]] std::optional<double> constant_of(int value) const;

  [[nodiscard]] std::vector<bool> needed_by(const std::vector<int>& roots,
                                            const std::function<bool(int)>& is_given = {}) const {
    return needed_values(values_, roots, is_given);
  }

 private:
  using Key = std::tuple<Op, std::array<int, 3>, int, int, std::uint64_t, Index, Index>;

  /// A value that is exactly the result, if that takes less work.
  std::optional<int> simplified(Op op, int a, int b, int c);

  std::vector<Instruction> values_;
  std::map<Key, int> known_;
};

}  // namespace dtfft::detail
