#include "backends/fft/native_cpu/program_sides.hpp"

#include <algorithm>

namespace dtfft::detail::cpu {
namespace {

Operand after_fft(const Operand& operand, const AxisFft& fft) {
  return {operand.box.with(fft.axis, 0, fft.forward() ? fft.full() : fft.length), fft.result(operand.element), {}};
}

}  // namespace

Stage before_program(const Stage& stage) {
  Stage part{.name = stage.name, .input = stage.input, .output = stage.input};
  for (const AxisFft& fft : stage.steps.ffts_before()) {
    part.steps.append(fft);
    part.output = after_fft(part.output, fft);
  }
  return part;
}

Stage after_program(const Stage& stage) {
  Stage part{.name = stage.name, .input = stage.output, .output = stage.output};
  const AxisFfts ffts = stage.steps.ffts_after();
  for (const AxisFft& fft : ffts) {
    part.steps.append(fft);
  }
  for (auto fft = ffts.rbegin(); fft != ffts.rend(); ++fft) {
    part.input = after_fft(part.input, fft->reversed());
  }
  return part;
}

std::optional<AxisFft> fft_to_program(const Stage& stage, int axis) {
  const auto found = std::ranges::find(stage.ffts(), axis, &AxisFft::axis);
  if (found == stage.ffts().end()) {
    return std::nullopt;
  }
  return stage.steps.ffts_before().empty() ? found->reversed() : *found;
}

Operand field_of(const Operand& fields, int field, const Pointwise& step) {
  if (step.program->is_per_field()) {
    return fields;
  }
  const Box box = fields.box.with(batch_axis, fields.box.start[batch_axis] + field, 1);
  const Point to_points{0, 0, 0, step.points.start[batch_axis] - box.start[batch_axis]};
  Operand one{box.shifted(to_points), fields.element, clipped(fields.views, box), fields.as_floats};
  for (View& view : one.views) {
    view = view.shifted(to_points);
  }
  return one;
}

std::optional<Operand> large_array(const Pointwise& step) {
  for (Operand array : step.arrays) {
    View& view = array.views.front();
    view.box.count[batch_axis] = 1;
    const auto repeats = [&](int axis) { return view.box.count[axis] > 1 && view.location.stride[axis] == 0; };
    if (std::ranges::none_of(natural_order, repeats)) {
      return array;
    }
  }
  return std::nullopt;
}

}  // namespace dtfft::detail::cpu
