#pragma once

#include <array>
#include <dtfft/options.hpp>
#include <dtfft/report.hpp>
#include <map>
#include <tuple>

#include "runtime/gpu/gpu_profile.hpp"

namespace dtfft::detail {

/// Dims with 1 for the missing axes.
using AxisLengths = std::array<Index, 3>;

struct Workload {
  Device device;
  Kind kind;
  Precision precision;
  Dims modes{};  ///< The option of the plans. QuickModel sees all modes.
};

/// The planner's cost model, asked about one axis at a time, for a search among more sizes than can be planned.
/// It sees the largest rank of one process grid, and one field.
class QuickModel {
 public:
  /// `machine` has all its rates.
  QuickModel(const Workload& workload, const Machine& machine, Grid grid);

  /// Seconds that are added for each element and axis, to stand for the exchanges.
  double surcharge = 0;

  [[nodiscard]] double seconds(const AxisLengths& shape) const;

  /// The elements that are transformed along an axis.
  [[nodiscard]] double elements(std::size_t axis, const AxisLengths& shape) const;

  // The parts of seconds(), for a search that reuses them.

  /// Seconds for each element, if the rows are aligned.
  [[nodiscard]] double least_cost(std::size_t axis, Index length) const;

  /// The same with the rows of `shape`, of which only this axis and the faster ones count. It is never less.
  [[nodiscard]] double cost(std::size_t axis, const AxisLengths& shape) const;

  /// It never falls when a length or a cost grows.
  [[nodiscard]] double seconds(const AxisLengths& shape, const std::array<double, 3>& costs) const;

 private:
  [[nodiscard]] Index row_elements(Index nx) const { return workload_.kind == Kind::r2c ? nx / 2 + 1 : nx; }

  /// For lines whose stride is a multiple of `alignment` elements.
  [[nodiscard]] double known_cost(std::size_t axis, Index length, Index alignment) const;
  [[nodiscard]] double ask_planner(int axis, Index length, Index alignment) const;

  Workload workload_;
  Options options_;
  Machine machine_;
  GpuProfile gpu_;
  Grid grid_;
  mutable std::map<std::tuple<std::size_t, Index, Index>, double> known_;
};

}  // namespace dtfft::detail
