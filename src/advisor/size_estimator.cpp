#include "advisor/size_estimator.hpp"

#include <algorithm>

#include "geometry/box.hpp"
#include "plans/choose/paper_plan.hpp"
#include "plans/problem/option_text.hpp"

namespace dtfft::detail {
namespace {

/// Bytes per second of a device copy on the H200, where the GPU weights were measured.
constexpr double fitted_gpu_bandwidth = 4.3e12;

/// Beyond this, all sizes take the process grid of the nearest one: trying every grid for each would take seconds.
constexpr int many_ranks = 1024;

/// Halves a problem until it is within a plan's limits, which advice goes beyond, and returns by what factor.
double shrink_to_plannable(Shape& shape, Index& batch) {
  constexpr Index longest_axis = Index{1} << 30;
  constexpr double most_points = 0x1p52;
  const auto points = [&] { return points_of(shape) * static_cast<double>(batch); };
  const double before = points();
  for (;;) {
    Index& longest = *std::max_element(shape.begin(), shape.end());
    if (longest <= longest_axis && points() <= most_points) {
      return before / points();
    }
    (longest <= longest_axis && batch > 1 ? batch : longest) /= 2;
  }
}

/// The most that cuFFT's own work area took for smooth lengths. Many take none.
double cufft_work_fields(Kind kind, const Shape& shape) { return kind == Kind::r2c && shape[0] % 2 == 1 ? 4 : 1; }

double total_seconds(const std::vector<StepReport>& steps) {
  double seconds = 0;
  for (const StepReport& step : steps) {
    seconds += step.predicted_seconds;
  }
  return seconds;
}

}  // namespace

Dims plan_dims(Dims dims) {
  dims.resize(std::max<std::size_t>(dims.size(), 2), 1);
  return dims;
}

Device device_of(const AdviceOptions& options) { return options.machine.gpu.empty() ? options.device : Device::cuda; }

SizeEstimator::SizeEstimator(const Limits& limits, Kind kind, Precision precision, const AdviceOptions& options)
    : limits_(limits), options_(options), workload_{device_of(options), kind, precision} {
  nearest_ = plan_on_paper(limits.nearest(), options.batch);
  if (options.machine.ranks > many_ranks) {
    grid_ = nearest_.model.grid;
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
  candidate.predicted_seconds = (cost.model.seconds(size.shape) + cost.exchange_seconds) *
                                static_cast<double>(options_.batch) / static_cast<double>(candidate.batch);
  return candidate;
}

Model SizeEstimator::search_model() const {
  Model model = nearest_.model;
  const double elements = pass_elements(workload_.kind, 0, limits_.nearest(), model.grid);
  model.surcharge = nearest_.exchange_seconds / (3 * elements * static_cast<double>(options_.batch));
  return model;
}

SizeEstimator::PlanCost SizeEstimator::plan_on_paper(Shape shape, Index batch) const {
  Model model{.workload = workload_, .batch = batch};
  const double scale = shrink_to_plannable(shape, batch);
  const Report report = exchanges_on_paper(
      plan_dims(limits_.dims_of(shape)), workload_.kind, workload_.precision,
      without_environment({.device = workload_.device, .batch = batch, .grid = grid_}), options_.machine);
  model.grid = report.grid;
  model.slowdown = workload_.device == Device::cuda ? fitted_gpu_bandwidth / report.machine.memory_bandwidth : 1;
  const double fields = 2 + (report.engine.ends_with("cufft") ? cufft_work_fields(workload_.kind, shape) : 0);
  const double bytes = fields * static_cast<double>(report.field_bytes) + static_cast<double>(report.workspace_bytes);
  return {model, scale * bytes + static_cast<double>(report.backend_bytes),
          options_.machine.ranks == 1 ? 0 : scale * total_seconds(report.steps)};
}

}  // namespace dtfft::detail
