#include "advisor/size_estimator.hpp"

#include <algorithm>

#include "advisor/lengths.hpp"
#include "geometry/box.hpp"
#include "plans/choose/paper_plan.hpp"
#include "plans/problem/option_text.hpp"

namespace dtfft::detail {
namespace {

/// Beyond this, all sizes take the process grid of the nearest one: trying every grid for each would take seconds.
constexpr int many_ranks = 1024;

/// Shrinks a problem until it is within a plan's limits, which advice goes beyond, and returns by what factor.
double shrink_to_plannable(AxisLengths& shape, Index& batch) {
  constexpr double most_points = 0x1p52;
  const auto points = [&] { return points_of(shape) * static_cast<double>(batch); };
  const double before = points();
  for (;;) {
    Index& longest = *std::max_element(shape.begin(), shape.end());
    if (longest <= longest_plannable && points() <= most_points) {
      return before / points();
    }
    if (longest <= longest_plannable && batch > 1) {
      batch /= 2;
    } else {
      longest = shorter_length(longest);
    }
  }
}

}  // namespace

Dims plan_dims(Dims dims) {
  dims.resize(std::max<std::size_t>(dims.size(), 2), 1);
  return dims;
}

Workload workload_of(Kind kind, Precision precision, const AdviceOptions& options) {
  return {options.machine.gpu.empty() ? options.device : Device::cuda, kind, precision,
          options.dealias ? Dims{two_thirds} : Dims{}};
}

SizeEstimator::SizeEstimator(const Limits& limits, Kind kind, Precision precision, const AdviceOptions& options)
    : limits_(limits), options_(options), workload_(workload_of(kind, precision, options)) {
  nearest_ = plan_on_paper(limits.nearest(), options.batch);
  if (options.machine.ranks > many_ranks) {
    grid_ = nearest_.grid;
  }
}

Candidate SizeEstimator::estimate(const Arrangement& size) const {
  Candidate candidate{.dims = limits_.dims_of(size.shape),
                      .axes = size.axes,
                      .change = limits_.change_of(size.shape),
                      .batch = options_.batch};
  PlanCost cost = plan_on_paper(size.shape, candidate.batch);
  const auto cap = static_cast<double>(options_.max_memory);
  while (cap > 0 && cost.bytes > cap && candidate.batch > 1) {
    const auto fields = static_cast<Index>(cap / cost.bytes * static_cast<double>(candidate.batch) * (1 + 1e-12));
    candidate.sub_batches = ceil_div(options_.batch, std::clamp<Index>(fields, 1, candidate.batch - 1));
    candidate.batch = ceil_div(options_.batch, candidate.sub_batches);
    cost = plan_on_paper(size.shape, candidate.batch);
  }
  candidate.memory_bytes = cost.bytes;
  candidate.predicted_seconds =
      cost.seconds * static_cast<double>(options_.batch) / static_cast<double>(candidate.batch);
  return candidate;
}

QuickModel SizeEstimator::search_model() const {
  QuickModel model(workload_, nearest_.machine, nearest_.grid);
  if (options_.machine.ranks > 1) {
    const double rest = nearest_.seconds / static_cast<double>(options_.batch) - model.seconds(limits_.nearest());
    model.surcharge = std::max(rest, 0.0) / (3 * model.elements(0, limits_.nearest()));
  }
  return model;
}

SizeEstimator::PlanCost SizeEstimator::plan_on_paper(AxisLengths shape, Index batch) const {
  const double scale = shrink_to_plannable(shape, batch);
  const auto [report, engine_fields] = forward_on_paper(
      plan_dims(limits_.dims_of(shape)), workload_.kind, workload_.precision,
      without_environment({.device = workload_.device, .batch = batch, .modes = workload_.modes, .grid = grid_}),
      options_.machine);
  const double bytes =
      (2 + engine_fields) * static_cast<double>(report.field_bytes) + static_cast<double>(report.workspace_bytes);
  return {.grid = report.grid,
          .machine = report.machine,
          .bytes = scale * bytes + static_cast<double>(report.backend_bytes),
          .seconds = scale * report.predicted_seconds};
}

}  // namespace dtfft::detail
