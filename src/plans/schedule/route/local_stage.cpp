#include "plans/schedule/route/local_stage.hpp"

#include <algorithm>
#include <utility>

#include "geometry/schedule.hpp"
#include "support/names.hpp"

namespace dtfft::detail {
namespace {

std::string name_of_fft(const AxisFft& fft) {
  if (fft.halves) {
    return fft.forward() ? "r2c x" : "c2r x";
  }
  return fmt::format("{}{} {}", fft.forward() ? "" : "i", name_of(fft.transform), axis_names[fft.axis]);
}

/// "dft x, dft y".
std::string name_of_stage(const GlobalStage& global) {
  std::vector<std::string> parts;
  std::transform(global.ffts.begin(), global.ffts.end(), std::back_inserter(parts), name_of_fft);
  if (global.multiplies) {
    parts.insert(parts.begin() + std::ranges::count_if(global.ffts, &AxisFft::forward), "multiply");
  }
  return listed(parts, ", ");
}

void widen_to_all_modes(Operand& spectrum, const AxisFft& fft) {
  spectrum.views = to_all_modes(spectrum.views, fft);
  spectrum.box.count[fft.axis] = fft.full();
}

/// The part of the caller's multiplier that goes with `output`. All fields of a batch share it.
Operand multiplier_for(const Problem& problem, const Spaces& spaces, const AxisFfts& ffts, const Box& output) {
  View factors = view_of(spaces.layout(Space::spectral), problem.options.batch, multiplier_area);
  factors.location.stride[batch_axis] = 0;
  Box box = output;
  for (const AxisFft& fft : ffts) {
    box.count[fft.axis] = fft.slots;
  }
  Operand multiplier{box, problem.multiplier_element(), with_other_zero_slots(problem, clipped({factors}, box), ffts)};
  for (const AxisFft& fft : ffts) {
    if (fft.forward()) {
      widen_to_all_modes(multiplier, fft);
    }
  }
  return multiplier;
}

}  // namespace

Stage local_stage(const Problem& problem, const Spaces& spaces, const GlobalStage& global, Operand input,
                  Operand output) {
  const AxisFfts& ffts = global.ffts;
  Stage stage{
      .name = name_of_stage(global), .input = std::move(input), .output = std::move(output), .engine = global.engine};
  stage.input.views = clipped(stage.input.views, stage.input.box);
  if (global.only_copies() || stage.input.box.empty()) {
    return stage;
  }
  std::optional<Operand> multiplier;
  if (global.multiplies) {
    multiplier = multiplier_for(problem, spaces, ffts, stage.output.box);
  }
  if (ffts.empty()) {
    stage.work = PointwiseWork{multiplier.value()};
    return stage;
  }
  stage.work = TransformWork{ffts, multiplier};
  for (const AxisFft& fft : ffts) {
    (fft.forward() ? stage.input : stage.output).box.count[fft.axis] = fft.length;  // With its padding.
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
