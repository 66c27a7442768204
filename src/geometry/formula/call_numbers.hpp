#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "geometry/formula/formula_graph.hpp"

namespace dtfft::detail {

/// The values of a formula that are the same at all points. The host calculates them in double precision, when a call
/// begins and after each lap that reduces.
class CallNumbers {
 public:
  explicit CallNumbers(const FormulaGraph& formula);

  [[nodiscard]] std::size_t size() const { return instructions_.size(); }
  [[nodiscard]] bool has_results() const { return !results_.empty(); }

  // The totals are the sums and bins, and then the maxima.
  [[nodiscard]] Index sum_count() const { return sum_count_; }
  [[nodiscard]] Index total_count() const { return total_count_; }

  /// Where one of these values of the graph lies among the numbers, and a reduction among the totals.
  [[nodiscard]] int place_of(int value) const { return places_[value]; }
  [[nodiscard]] Index first_total_of(int reduction) const { return instructions_[place_of(reduction)].last_positive; }

  /// Each of these three takes all size() `numbers`.
  void read_arguments(Addresses arguments, std::span<double> numbers) const;
  void calculate_from(std::span<const std::uint64_t> totals, std::span<double> numbers) const;
  void write_results(std::span<const std::uint64_t> totals, std::span<const double> numbers, Addresses arguments) const;

 private:
  struct Result {
    int argument;
    int number;
  };

  std::vector<Instruction> instructions_;  ///< A reduction has its first total as `last_positive`.
  std::vector<int> places_;
  std::vector<Result> results_;
  Index sum_count_ = 0;
  Index total_count_ = 0;
};

}  // namespace dtfft::detail
