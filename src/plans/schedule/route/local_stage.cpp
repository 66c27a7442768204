#include "plans/schedule/route/local_stage.hpp"

#include <algorithm>
#include <utility>

#include "backends/fft/engine.hpp"

namespace dtfft::detail {
namespace {

/// Gives one side of a transform all its modes, or all its points with the padding.
void widen(Operand& side, const AxisFft& fft, bool is_spectral) {
  if (is_spectral) {
    side.views = to_all_modes(side.views, fft);
  }
  side.box.count[fft.axis] = is_spectral ? fft.full() : fft.length;
}

Pointwise placed(Pointwise step, const Box& points, const Views& arrays, Precision precision) {
  step.points = points;
  for (const Program::Array& array : step.program->arrays) {
    View view = arrays[array.source].part(points);
    view.location.stride[batch_axis] = 0;
    step.arrays.push_back({points, {precision, array.is_complex}, {view}});
  }
  return step;
}

}  // namespace

Stage local_stage(const GlobalStage& global, Operand input, Operand output, const Views& arrays) {
  Stage stage{.name = global.steps.text(), .input = std::move(input), .output = std::move(output)};
  stage.input.views = clipped(stage.input.views, stage.input.box);
  if (stage.input.box.empty()) {
    return stage;
  }
  for (const StageStep& step : global.steps) {
    if (const auto* const pointwise = std::get_if<Pointwise>(&step)) {
      stage.steps.append(placed(*pointwise, global.points_in(stage.input.box), arrays, stage.input.element.precision));
    } else {
      stage.steps.append(step);
    }
  }
  if (global.ffts().empty()) {
    return stage;
  }
  stage.engine = global.engine->name();
  const AxisFfts before = global.steps.ffts_before();
  const AxisFfts after = global.steps.ffts_after();
  for (const AxisFft& fft : before.empty() ? after : before) {
    widen(stage.input, fft, !fft.forward());
    if (!fft.forward() && fft.drops()) {  // The zero slot is not read.
      std::erase_if(stage.input.views, [&](const View& view) { return view.box.start[fft.axis] == fft.low; });
    }
  }
  for (const AxisFft& fft : after.empty() ? before : after) {
    widen(stage.output, fft, fft.forward());
  }
  return stage;
}

Views with_other_zero_slots(const Problem& problem, Views views, const AxisFfts& ffts) {
  const std::vector<int> axes = axes_of(ffts);
  for (const AxisFft& fft : problem.ffts) {
    if (std::find(axes.begin(), axes.end(), fft.axis) == axes.end()) {
      views = with_zero_slot(views, fft);
    }
  }
  return views;
}

}  // namespace dtfft::detail
