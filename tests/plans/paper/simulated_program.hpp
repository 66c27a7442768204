#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "backends/bound_stage.hpp"
#include "geometry/schedule.hpp"
#include "support/oracle.hpp"

namespace dtfft::test {

/// What a Program finds at one point, and then what it leaves there.
struct ProgramValues {
  std::vector<Value> fields;
  std::vector<Value> arrays;
};

/// Runs a Program by its definition, in double precision. It takes the numbers and the totals from `context`.
void run_at_point(const detail::Program& program, const detail::Point& point, const detail::RunContext& context,
                  ProgramValues& values);

/// The numbers and the totals of a formula on all ranks.
class SimulatedNumbers {
 public:
  SimulatedNumbers(const std::vector<detail::Schedule>& schedules, detail::Addresses arguments);

  /// It has no Areas.
  [[nodiscard]] detail::RunContext context_of(int rank);

  /// Gives a rank the totals of all.
  void combine(int rank, bool writes_results);

 private:
  std::shared_ptr<const detail::CallNumbers> definition_;
  detail::Addresses arguments_;
  std::vector<std::vector<double>> numbers_;
  std::vector<std::vector<std::uint64_t>> totals_;
};

}  // namespace dtfft::test
