#pragma once

#include <dtfft/advise.hpp>
#include <optional>

#include "advisor/limits.hpp"

namespace dtfft::detail {

/// The sizes of the plan that transforms `dims`: one length is a single row.
Dims plan_dims(Dims dims);

Workload workload_of(Kind kind, Precision precision, const AdviceOptions& options);

/// Works out a size's memory and time, as the planner predicts them. The memory is that of the input, the output and
/// the workspace, with what the engine's library and the back end take for themselves.
class SizeEstimator {
 public:
  SizeEstimator(const Limits& limits, Kind kind, Precision precision, const AdviceOptions& options);

  /// Plans it on paper, which is too slow for more than a short list. One field at a time if even that passes the cap.
  [[nodiscard]] Candidate estimate(const Arrangement& size) const;

  /// A quick stand-in for estimate(): the grid and the exchange cost of the nearest size, applied to any.
  [[nodiscard]] QuickModel search_model() const;

 private:
  struct PlanCost {
    Grid grid;
    Machine machine;  ///< With all its rates.
    double bytes = 0;
    double seconds = 0;
  };

  [[nodiscard]] PlanCost plan_on_paper(AxisLengths shape, Index batch) const;

  const Limits& limits_;
  const AdviceOptions& options_;
  Workload workload_;
  std::optional<Grid> grid_;
  PlanCost nearest_{};
};

}  // namespace dtfft::detail
