#include "advisor/quick_model.hpp"

#include <algorithm>
#include <numeric>

#include "advisor/lengths.hpp"
#include "plans/choose/cost.hpp"
#include "plans/problem/option_text.hpp"
#include "plans/schedule/route/global_stages.hpp"

namespace dtfft::detail {
namespace {

/// So many elements of any type fill whole cache lines.
constexpr Index full_alignment = 32;

/// Beside so many elements, what a Stage takes to start does not count.
constexpr Index sample_elements = Index{1} << 30;

}  // namespace

QuickModel::QuickModel(const Workload& workload, const Machine& machine, Grid grid)
    : workload_(workload),
      options_(without_environment({.device = workload.device})),
      machine_(machine),
      gpu_(machine.gpu.empty() ? GpuProfile{} : named_gpu(machine.gpu)),
      grid_(grid) {}

double QuickModel::seconds(const AxisLengths& shape) const {
  return seconds(shape, {cost(0, shape), cost(1, shape), cost(2, shape)});
}

double QuickModel::seconds(const AxisLengths& shape, const std::array<double, 3>& costs) const {
  double sum = 0;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    sum += elements(axis, shape) * (costs[axis] + surcharge);
  }
  return sum;
}

double QuickModel::elements(std::size_t axis, const AxisLengths& shape) const {
  AxisLengths counts{row_elements(shape[0]), shape[1], shape[2]};
  const std::size_t split_by_p = axis == 0 ? 1 : 0;
  const std::size_t split_by_q = axis == 2 ? 1 : 2;
  counts[split_by_p] = ceil_div(counts[split_by_p], grid_.p);
  counts[split_by_q] = ceil_div(counts[split_by_q], grid_.q);
  return static_cast<double>(counts[0]) * static_cast<double>(counts[1]) * static_cast<double>(counts[2]);
}

double QuickModel::least_cost(std::size_t axis, Index length) const { return known_cost(axis, length, full_alignment); }

double QuickModel::cost(std::size_t axis, const AxisLengths& shape) const {
  const double least = least_cost(axis, shape[axis]);
  if (axis == 0) {
    return least;
  }
  const Index stride = row_elements(shape[0]) % full_alignment * (axis == 2 ? shape[1] % full_alignment : 1);
  return std::max(least, known_cost(axis, shape[axis], std::gcd(stride, full_alignment)));
}

double QuickModel::known_cost(std::size_t axis, Index length, Index alignment) const {
  if (length == 1) {
    return 0;
  }
  const auto [entry, is_new] = known_.try_emplace({axis, length, alignment});
  if (is_new) {
    while (length > longest_plannable) {
      length = shorter_length(length);
    }
    entry->second = ask_planner(static_cast<int>(axis), length, alignment);
  }
  return entry->second;
}

/// The time for each element of a Stage that transforms one axis of a dense array.
double QuickModel::ask_planner(int axis, Index length, Index alignment) const {
  const bool is_real = workload_.kind == Kind::r2r;
  AxisFft fft{.axis = axis,
              .transform = is_real ? Transform::dct2 : Transform::dft,
              .halves = workload_.kind == Kind::r2c && axis == 0,
              .length = length};
  fft.low = fft.slots = fft.full();
  const Index width = axis == 0 ? 1 : 2 * full_alignment + alignment;
  const Box points = Box{{}, {width, 1, 1, ceil_div(sample_elements, width * length)}}.with(axis, 0, length);
  const Box modes = points.with(axis, 0, fft.full());
  const Element spectral{workload_.precision, !is_real};

  const std::vector<Engine> none_failed;
  const EngineContext context{.options = options_,
                              .gpu = gpu_,
                              .failed = none_failed,
                              .fusion = Fusion::strides,
                              .spectral = spectral,
                              .elements_per_rank = modes.volume(),
                              .detail = CostDetail::lengths};
  const FftEngine& engine = engine_for(context, fft);
  Schedule schedule;
  const auto dense = [&](const Box& box, Element element) {
    return Operand{box, element, {schedule.add_temporary(box, natural_order, element)}};
  };
  const Stage stage{.name = "",
                    .input = dense(points, {workload_.precision, !is_real && !fft.halves}),
                    .output = dense(modes, spectral),
                    .steps = {fft},
                    .engine = engine.name()};
  double sum = 0;
  for (const Stage& part : engine.lower(context, stage, schedule)) {
    const StageCost work = runner_of(part, workload_.device).cost(context, part);
    sum += assess_stage(schedule, part, work, options_, machine_).predicted_seconds;
  }
  return sum / static_cast<double>(modes.volume());
}

}  // namespace dtfft::detail
