#pragma once

#include <vector>

#include "geometry/formula/instruction.hpp"

namespace dtfft::detail {

/// What a formula does at each point of one space between two transforms. It is the same on all ranks.
///
/// Fields arrive from the transform before, and leave for the one after. All of them have the elements of the space.
/// A point's arrays are read before any of them is stored.
struct Program {
  struct Array {
    int source;  ///< Its number among all arrays of the formula.
    bool is_complex;
    Axes axes;  ///< Its strides are 0 on the others.
    bool is_read = false;
    bool is_written = false;
  };

  struct Store {
    int array;
    Parts value;
  };

  /// Is taken into the call's totals, in double precision. geometry/formula/totals.hpp says how those are kept.
  struct Reduction {
    Op op;
    int value;
    int bin = no_value;  ///< A whole number or a NaN. It counts only if it is at least 0 and below `count`.
    Index first = 0;     ///< Its place among the totals.
    Index count = 1;
  };

  /// They have no duplicates, and each is needed. An `array` counts in `arrays`, and a `number` in `numbers`.
  std::vector<Instruction> instructions;

  std::vector<Array> arrays;
  std::vector<int> numbers;  ///< Places in RunContext::numbers. They are rounded to the plan's precision when used.
  int inputs = 0;            ///< The fields that arrive.
  std::vector<Parts> outputs;
  std::vector<Store> stores;
  std::vector<Reduction> reductions;

  /// Whether all it does is to multiply one field by one array.
  bool is_product = false;

  /// Whether it makes one field from one. It then does so for each field of a batch, with the same arrays.
  [[nodiscard]] bool is_per_field() const { return inputs == 1 && outputs.size() == 1; }
};

/// A kernel's arguments must hold the numbers of its Program.
constexpr int most_program_numbers = 256;

}  // namespace dtfft::detail
