#include "kernels/fft/gpu/split_lines.hpp"

#include <cmath>

namespace dtfft::detail {
namespace {

constexpr int fourth_axis = 3;

/// A line as a matrix: `length` points that lie `point_step` apart, in each of `count` lines that lie `line_step`
/// apart.
struct Matrix {
  Index length;
  Index point_step;
  Index count;
  Index line_step;
};

/// The first field of a View. The shorter lines take the batch's axis.
Operand as_matrix(View view, Element element, int axis, const Matrix& matrix) {
  view.box = view.box.with(axis, 0, matrix.length).with(fourth_axis, 0, matrix.count);
  view.location.stride[fourth_axis] = view.location.stride[axis] * matrix.line_step;
  view.location.stride[axis] *= matrix.point_step;
  return {view.box, element, {view}};
}

/// Each field of the batch is a launch.
LineList pass_of(const Stage& stage, const std::array<View, 2>& views, const std::array<Matrix, 2>& matrices,
                 double scale) {
  AxisFft fft = stage.ffts().front();
  fft.length = fft.low = fft.slots = matrices[0].length;
  fft.high = 0;
  const auto side = [&](int which) { return as_matrix(views[which], stage.input.element, fft.axis, matrices[which]); };
  LineList list = LineList::of({stage.name, side(0), side(1), {fft}, scale}).value();
  const std::vector<LineGroup> first_field = list.groups;
  for (Index field = 1; field < stage.input.box.count[fourth_axis]; ++field) {
    for (LineGroup group : first_field) {
      for (const int which : {0, 1}) {
        group.segments[which].location.offset += field * views[which].location.stride[fourth_axis];
      }
      list.groups.push_back(group);
    }
  }
  return list;
}

}  // namespace

std::vector<LineList> split_lines(const Stage& stage, const View& middle) {
  const Index length = stage.ffts().front().length;
  auto second = static_cast<Index>(std::sqrt(length));
  while (length % second != 0) {
    --second;
  }
  const Index first = length / second;
  const View in = sole_view(stage.input.views, stage.input.box).value();
  const View out = sole_view(stage.output.views, stage.output.box).value();
  const Matrix columns{.length = second, .point_step = first, .count = first, .line_step = 1};
  std::vector passes{
      pass_of(stage, {in, middle}, {Matrix{first, second, second, 1}, Matrix{first, 1, second, first}}, 1),
      pass_of(stage, {middle, out}, {columns, columns}, stage.scale)};
  passes[0].whole_length = static_cast<int>(length);
  return passes;
}

}  // namespace dtfft::detail
