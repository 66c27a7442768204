#include "plans/schedule/route/local_stage.hpp"

#include <algorithm>
#include <utility>

#include "backends/fft/engine.hpp"

namespace dtfft::detail {
namespace {

void widen_to_all_modes(Operand& spectrum, const AxisFft& fft) {
  spectrum.views = to_all_modes(spectrum.views, fft);
  spectrum.box.count[fft.axis] = fft.full();
}

/// The part of the caller's multiplier that goes with `output`.
Operand multiplier_for(const Problem& problem, const Views& factors, const AxisFfts& ffts, const Box& output) {
  Box box = output;
  for (const AxisFft& fft : ffts) {
    box.count[fft.axis] = fft.slots;
  }
  Operand multiplier{box, problem.multiplier_element(), with_other_zero_slots(problem, clipped(factors, box), ffts)};
  for (const AxisFft& fft : ffts) {
    if (fft.forward()) {
      widen_to_all_modes(multiplier, fft);
    }
  }
  return multiplier;
}

}  // namespace

Stage local_stage(const Problem& problem, const GlobalStage& global, Operand input, Operand output,
                  const Views& multiplier) {
  Stage stage{.name = global.steps.text(), .input = std::move(input), .output = std::move(output)};
  stage.input.views = clipped(stage.input.views, stage.input.box);
  if (stage.input.box.empty()) {
    return stage;
  }
  const AxisFfts& ffts = global.ffts();
  for (StageStep step : global.steps) {
    if (auto* const multiply = std::get_if<Multiply>(&step)) {
      multiply->factors = multiplier_for(problem, multiplier, ffts, stage.output.box);
    }
    stage.steps.append(std::move(step));
  }
  if (ffts.empty()) {
    return stage;
  }
  stage.engine = global.engine->name();
  for (const AxisFft& fft : ffts) {
    Operand& physical = fft.forward() ? stage.input : stage.output;
    physical.box.count[fft.axis] = fft.length;  // With its padding.
  }
  if (ffts.front().forward() != ffts.back().forward()) {
    return stage;  // A convolution's Stage has physical space on both sides.
  }
  for (const AxisFft& fft : ffts) {
    widen_to_all_modes(fft.forward() ? stage.output : stage.input, fft);
    if (!fft.forward() && fft.drops()) {  // The zero slot is not read.
      std::erase_if(stage.input.views, [&](const View& view) { return view.box.start[fft.axis] == fft.low; });
    }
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
