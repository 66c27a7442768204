#include "backends/fft/native_cpu/in_place.hpp"

#include <algorithm>

#include "backends/fft/native_cpu/field_fold.hpp"

namespace dtfft::detail::cpu {

bool sweeps_stay_in_place(const Stage& stage) {
  const Operand& input = stage.input;
  const Operand& output = stage.output;
  const std::optional<View> from = sole_view(input.views, input.box);
  const std::optional<View> to = sole_view(output.views, output.box);
  if (!from || !to || stage.pointwise() != nullptr || input.as_floats || output.as_floats) {
    return false;
  }
  const bool folds_fields = FieldFold::of(stage).fields.count > 1;
  const auto goes_whole = [&](int axis) {
    return stage.steps.needs_whole(axis) || (axis == batch_axis && folds_fields);
  };
  const auto bytes_of_first = [&](const View& view, Element element) {
    Box first = view.box;
    for (int axis = 0; axis < axis_count; ++axis) {
      first.count[axis] = goes_whole(axis) ? first.count[axis] : 1;
    }
    return bytes_spanned(view.part(first), element);
  };
  const ByteRange read = bytes_of_first(*from, input.element);
  const ByteRange written = bytes_of_first(*to, output.element);
  Index span = std::max(read.end, written.end) - std::min(read.first, written.first);
  for (const int axis : order_of(*from)) {
    if (goes_whole(axis) || from->box.count[axis] == 1) {
      continue;
    }
    const Index stride = from->location.stride[axis] * input.element.bytes();
    if (stride != to->location.stride[axis] * output.element.bytes() || stride < span) {
      return false;
    }
    span += stride * (from->box.count[axis] - 1);
  }
  return true;
}

}  // namespace dtfft::detail::cpu
