#include "backends/fft/native_cpu/field_fold.hpp"

#include <algorithm>

namespace dtfft::detail::cpu {
namespace {

/// More fields fill the lanes of a vector by themselves.
constexpr Index most_folded_fields = 15;

bool fields_alternate(const Operand& operand, int axis) {
  const Index fields = operand.box.count[batch_axis];
  return std::ranges::all_of(operand.views, [&](const View& view) {
    return view.box.count[batch_axis] == fields && view.location.stride[batch_axis] == 1 &&
           view.location.stride[axis] == fields;
  });
}

void fold(Operand& operand, int axis, bool alternate) {
  const Box whole = operand.box;
  const Index fields = whole.count[batch_axis];
  Views folded;
  for (View view : clipped(operand.views, whole)) {
    const Box box = view.box;
    if (alternate) {
      view.box = box.with(axis, box.start[axis] * fields, box.count[axis] * fields).with(batch_axis, 0, 1);
      view.location.stride[axis] = 1;
      folded.push_back(view);
      continue;
    }
    for (Index field = box.start[batch_axis]; field < box.end(batch_axis); ++field) {
      const Index first = (field - whole.start[batch_axis]) * whole.count[axis] + box.start[axis];
      folded.push_back(view.part(box.with(batch_axis, field, 1)));
      folded.back().box = box.with(axis, first, box.count[axis]).with(batch_axis, 0, 1);
    }
  }
  operand.box = whole.with(axis, 0, whole.count[axis] * fields).with(batch_axis, 0, 1);
  operand.views = std::move(folded);
}

}  // namespace

FieldFold FieldFold::of(const Stage& stage) {
  const Index fields = stage.input.box.count[batch_axis];
  const bool only_transforms = std::ranges::distance(stage.steps) == std::ssize(stage.ffts());
  if (fields == 1 || fields > most_folded_fields || !only_transforms) {
    return {};
  }
  for (const AxisFft& fft : stage.ffts()) {
    const LineFields found{.count = static_cast<int>(fields),
                           .alternate_in_input = fields_alternate(stage.input, fft.axis),
                           .alternate_in_output = fields_alternate(stage.output, fft.axis)};
    if ((found.alternate_in_input || found.alternate_in_output) && !has_long_lines(fft)) {
      return {fft.axis, found};
    }
  }
  return {};
}

Stage FieldFold::applied_to(Stage stage) const {
  if (fields.count > 1) {
    fold(stage.input, axis, fields.alternate_in_input);
    fold(stage.output, axis, fields.alternate_in_output);
  }
  return stage;
}

}  // namespace dtfft::detail::cpu
