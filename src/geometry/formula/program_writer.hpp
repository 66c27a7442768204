#pragma once

#include <map>
#include <memory>
#include <vector>

#include "geometry/formula/call_numbers.hpp"
#include "geometry/formula/program.hpp"

namespace dtfft::detail {

/// Writes the Program for some values of a formula's graph.
class ProgramWriter {
 public:
  /// Transforms are `arriving` as the Program's fields, or were `kept` in arrays.
  ProgramWriter(const FormulaGraph& formula, const CallNumbers& numbers, std::vector<int> arriving,
                std::map<int, Program::Array> kept);

  /// Says that a value along one axis need not be calculated. It comes before calculate().
  void read_from_table(int value, int source) { tables_[value] = source; }

  /// Adds the instructions for some values. The next three use no others.
  void calculate(const std::vector<int>& roots);

  void send(int transform);
  void reduce(int reduction);
  void store(const Program::Array& array, Parts value);

  /// Stores an arriving transform as it is.
  void keep(int transform, const Program::Array& array);

  [[nodiscard]] std::shared_ptr<const Program> finish(bool has_complex_fields);

 private:
  [[nodiscard]] bool is_given(int value) const;
  [[nodiscard]] int written(int value) const { return value == no_value ? no_value : written_[value]; }
  [[nodiscard]] int field_of(int transform) const;
  int write(int value);
  int read(const Program::Array& array, int part);
  int place_of(const Program::Array& array);
  [[nodiscard]] bool is_product(bool has_complex_fields) const;

  const FormulaGraph& formula_;
  const CallNumbers& numbers_;
  std::vector<int> arriving_;
  std::map<int, Program::Array> kept_;
  std::map<int, int> tables_;
  ValueGraph instructions_;
  std::vector<int> written_;  ///< By value of the formula, its instruction.
  Program program_;
};

/// By axis, what `roots` need that depends on that axis alone and is slow to calculate, such as cos(h*kx).
std::map<int, std::vector<int>> values_worth_a_table(const ValueGraph& values, const std::vector<int>& roots);

}  // namespace dtfft::detail
