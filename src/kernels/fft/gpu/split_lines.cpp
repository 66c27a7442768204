#include "kernels/fft/gpu/split_lines.hpp"

#include <cmath>
#include <numeric>
#include <set>

namespace dtfft::detail {
namespace {

constexpr int fourth_axis = 3;

/// A line as a matrix. The first pass transforms its columns, and the second those of the transposed result.
struct Matrix {
  explicit Matrix(Index length) : width(shorter_factor(length)), height(length / width) {}

  Index width;
  Index height;
};

/// One field of an Operand, whose lines are cut into rows of `width` points. `axis` then counts the rows, and the
/// batch's axis the points in them. A View becomes the end of a row, some whole rows, and the start of one.
Operand in_rows(const Operand& operand, Index field, int axis, Index width) {
  const Box box = operand.box.with(axis, 0, operand.box.count[axis] / width).with(fourth_axis, 0, width);
  Operand matrix{box, operand.element, {}, operand.as_floats};
  for (const View& view : clipped(operand.views, operand.box.with(batch_axis, field, 1))) {
    for (Index first = view.box.start[axis]; first < view.box.end(axis);) {
      const Index left = view.box.end(axis) - first;
      const Index columns = std::min(left, width - first % width);
      const Index rows = columns == width ? left / width : 1;
      View piece = view.part(view.box.with(axis, first, 1));
      piece.box = piece.box.with(axis, first / width, rows).with(fourth_axis, first % width, columns);
      piece.location.stride[fourth_axis] = piece.location.stride[axis];
      piece.location.stride[axis] *= width;
      matrix.views.push_back(piece);
      first += rows * columns;
    }
  }
  return matrix;
}

Operand transposed(Operand matrix, int axis) {
  const auto transpose = [&](Point& point) { std::swap(point[axis], point[fourth_axis]); };
  transpose(matrix.box.count);
  for (View& view : matrix.views) {
    transpose(view.box.start);
    transpose(view.box.count);
    transpose(view.location.stride);
  }
  return matrix;
}

enum class Pass { first, second };

/// Each of the fields has groups of its own.
std::optional<LineList> pass_of(Pass pass, const Stage& stage, const View& middle, const std::vector<Index>& fields) {
  AxisFft fft = stage.ffts().front();
  const int axis = fft.axis;
  const Matrix matrix(fft.length);
  fft.length = fft.low = fft.slots = pass == Pass::first ? matrix.height : matrix.width;
  fft.high = 0;
  const Operand between{middle.box, stage.input.element, {middle}};
  std::vector<Stage> stages;
  for (const Index field : fields) {
    const Operand rows_between = in_rows(between, field, axis, matrix.height);
    if (pass == Pass::first) {
      stages.push_back(
          {stage.name, in_rows(stage.input, field, axis, matrix.width), transposed(rows_between, axis), {fft}});
    } else {
      stages.push_back(
          {stage.name, rows_between, in_rows(stage.output, field, axis, matrix.height), {fft}, stage.scale});
    }
  }
  return LineList::of_all(stages);
}

/// It is enough to ask for the first field of each View.
bool reaches(Pass pass, const Stage& stage, const Operand& operand) {
  std::set<Index> fields{operand.box.start[batch_axis]};
  for (const View& view : clipped(operand.views, operand.box)) {
    fields.insert(view.box.start[batch_axis]);
  }
  const View any_middle = dense_view(operand.box, natural_order, 0);
  return pass_of(pass, stage, any_middle, {fields.begin(), fields.end()}).has_value();
}

}  // namespace

Index shorter_factor(Index length) {
  auto factor = static_cast<Index>(std::sqrt(length));
  while (length % factor != 0) {
    --factor;
  }
  return factor;
}

bool split_lines_reach_input(const Stage& stage) { return reaches(Pass::first, stage, stage.input); }
bool split_lines_reach_output(const Stage& stage) { return reaches(Pass::second, stage, stage.output); }

std::vector<LineList> split_lines(const Stage& stage, const View& middle) {
  std::vector<Index> fields(stage.input.box.count[batch_axis]);
  std::iota(fields.begin(), fields.end(), stage.input.box.start[batch_axis]);
  std::vector passes{pass_of(Pass::first, stage, middle, fields).value(),
                     pass_of(Pass::second, stage, middle, fields).value()};
  passes[0].whole_length = static_cast<int>(stage.ffts().front().length);
  return passes;
}

}  // namespace dtfft::detail
