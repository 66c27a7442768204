#include "advisor/model.hpp"

#include <algorithm>

#include "plans/schedule/route/global_stages.hpp"

namespace dtfft::detail {
namespace {

/// The columns for single precision, then those for double.
using WeightRow = std::array<double, 2 * weight_columns>;

constexpr WeightRow native_gpu_weights[] = {
#include "advisor/native_gpu_weights.inc"
};
constexpr WeightRow cufft_weights[] = {
#include "advisor/cufft_weights.inc"
};
constexpr WeightRow native_cpu_weights[] = {
#include "advisor/native_cpu_weights.inc"
};

double seconds_of(const Workload& workload, const Term& term) {
  const WeightRow* const gpu_weights = workload.by_cufft ? cufft_weights : native_gpu_weights;
  const WeightRow& row = workload.device == Device::cuda ? gpu_weights[term.row] : native_cpu_weights[term.row];
  return 1e-9 * term.amount * row[term.column + (workload.precision == Precision::float32 ? 0 : weight_columns)];
}

/// With the engine that a plan on Hopper gives an axis.
Workload on_axis(Workload workload, std::size_t axis, Index length) {
  if (workload.device == Device::cuda && !workload.by_cufft) {
    static const Options options{.device = Device::cuda, .engine = Engine::automatic};
    static const GpuProfile gpu = named_gpu("h100");
    const bool real = workload.kind == Kind::r2r;
    const AxisFft fft{.axis = static_cast<int>(axis),
                      .transform = real ? Transform::dct2 : Transform::dft,
                      .halves = workload.kind == Kind::r2c && axis == 0,
                      .length = length,
                      .low = length};
    workload.by_cufft =
        engine_for({options, gpu, {}, Fusion::automatic, {workload.precision, !real}, 0}, fft).name() == Engine::cufft;
  }
  return workload;
}

}  // namespace

double Model::seconds(const Shape& shape) const {
  std::array<AxisCost, 3> costs;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    costs[axis] = axis_cost(axis, shape[axis]);
    costs[axis].per_element += alignment_cost(axis, shape);
  }
  return seconds(shape, costs);
}

AxisCost Model::axis_cost(std::size_t axis, Index length) const {
  const Workload own = on_axis(workload, axis, length);
  double per_element = 0;
  for (const Term& term : length_terms(own, axis, length)) {
    per_element += seconds_of(own, term);
  }
  return {std::max(per_element, 0.0), seconds_of(own, call_term(own, length))};
}

double Model::alignment_cost(std::size_t axis, const Shape& shape) const {
  return seconds_of(workload, alignment_term(workload, axis, shape));
}

double Model::seconds(const Shape& shape, const std::array<AxisCost, 3>& costs) const {
  double sum = 0;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const double elements = pass_elements(workload.kind, axis, shape, grid) * static_cast<double>(batch);
    sum += costs[axis].per_call + elements * (slowdown * costs[axis].per_element + surcharge);
  }
  return sum;
}

}  // namespace dtfft::detail
