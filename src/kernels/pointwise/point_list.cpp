#include "kernels/pointwise/point_list.hpp"

#include <fmt/format.h>

#include <bit>
#include <set>

#include "kernels/compile/source_constants.hpp"
#include "kernels/copy/copy_launch.hpp"
#include "kernels/pointwise/program_size.hpp"
#include "kernels/pointwise/program_source.hpp"

namespace dtfft::detail {
namespace {

/// Point numbers have 31 bits.
constexpr Index most_points_in_list = Index{1} << 30;

constexpr int registers_in_flight = 16;
constexpr Index shared_bins = 4096;

/// Each block adds to the totals once, so a kernel that reduces has no more blocks than fill a GPU a few times.
constexpr Index most_reducing_blocks = 4096;

/// Rewrites a Program for one Box, so that it reads and stores its fields as arrays.
class FieldsAsArrays {
 public:
  FieldsAsArrays(const Stage& stage, const Box& box) : stage_(stage), box_(box), program_(*stage.pointwise()->program) {
    for (const Operand& array : stage.pointwise()->arrays) {
      arrays_.push_back(array.views.front());
    }
    for (int field = 0; field < program_.inputs; ++field) {
      read(field);
    }
    for (int field = 0; field < std::ssize(program_.outputs); ++field) {
      write(field);
    }
    program_.inputs = 0;
    program_.outputs.clear();
  }

  [[nodiscard]] PlacedProgram placed() const {
    return {std::make_shared<const Program>(program_), stage_.input.element.precision, arrays_};
  }

 private:
  [[nodiscard]] std::optional<View> view_of(const Operand& operand, int field) const {
    const Views found = clipped(operand.views, box_.shifted({0, 0, 0, field}));
    return found.empty() ? std::nullopt : std::optional(found.front().shifted({0, 0, 0, -field}));
  }

  int add_array(const Operand& operand, const View& view, bool is_written) {
    const Axes axes = all_axes | (box_.count[batch_axis] > 1 ? only_axis(batch_axis) : 0);
    program_.arrays.push_back({0, operand.element.complex, axes, !is_written, is_written});
    arrays_.push_back(view);
    return static_cast<int>(arrays_.size()) - 1;
  }

  int add_instruction(const Instruction& instruction) {
    program_.instructions.push_back(instruction);
    return static_cast<int>(program_.instructions.size()) - 1;
  }

  void read(int field) {
    const std::optional<View> view = view_of(stage_.input, field);
    const int array = view && !view->zero ? add_array(stage_.input, *view, false) : no_value;
    for (Instruction& instruction : program_.instructions) {
      if (instruction.op == Op::field && instruction.index == field) {
        instruction.op = array == no_value ? Op::constant : Op::array;
        instruction.index = array;
      }
    }
  }

  int scaled(int value) {
    if (value == no_value || stage_.scale == 1) {
      return value;
    }
    const int scale = add_instruction({.constant = stage_.scale});
    return add_instruction({.op = Op::multiply, .operands = {value, scale, no_value}});
  }

  void write(int field) {
    if (const std::optional<View> view = view_of(stage_.output, field)) {
      const Parts value = view->zero ? Parts{} : program_.outputs[field];
      program_.stores.push_back({add_array(stage_.output, *view, true), {scaled(value.re), scaled(value.im)}});
    }
  }

  const Stage& stage_;
  Box box_;
  Program program_;
  Views arrays_;
};

/// The ends of the points on an axis, and of all Views between them.
std::set<Index> point_cuts(const Stage& stage, int axis) {
  const Box& points = stage.pointwise()->points;
  std::set<Index> cuts{points.start[axis], points.end(axis)};
  for (const Operand* side : {&stage.input, &stage.output}) {
    for (const View& view : clipped(side->views, side->box)) {
      cuts.insert({std::min(view.box.start[axis], points.end(axis)), std::min(view.box.end(axis), points.end(axis))});
    }
  }
  return cuts;
}

void add_lists(const Stage& stage, const Box& box, std::vector<PointList>& lists) {
  if (box.volume() <= most_points_in_list) {
    lists.push_back({box, FieldsAsArrays(stage, box).placed()});
    return;
  }
  const auto longest = static_cast<int>(std::ranges::max_element(box.count) - box.count.begin());
  add_lists(stage, box.part(longest, 0, 2), lists);
  add_lists(stage, box.part(longest, 1, 2), lists);
}

Order walking_order(const PointList& list) {
  const View* const leading = list.placed.leading_array();
  return leading == nullptr ? natural_order : order_of(*leading);
}

Index bin_copies(const Program& program) {
  constexpr Index warp = 32;
  const Index bins = bin_count(program);
  return bins == 0 ? 0 : std::min<Index>(warp, std::bit_floor(static_cast<std::size_t>(shared_bins / bins)));
}

}  // namespace

std::optional<std::vector<PointList>> PointList::of(const Stage& stage) {
  std::vector<Box> boxes{stage.pointwise()->points};
  for (int axis = 0; axis < axis_count; ++axis) {
    const std::set<Index> cuts = point_cuts(stage, axis);
    if (boxes.size() * (cuts.size() - 1) > most_point_lists) {
      return std::nullopt;
    }
    std::vector<Box> finer;
    for (const Box& box : boxes) {
      for (auto cut = cuts.begin(); std::next(cut) != cuts.end(); ++cut) {
        finer.push_back(box.with(axis, *cut, *std::next(cut) - *cut));
      }
    }
    boxes = std::move(finer);
  }
  std::vector<PointList> lists;
  for (const Box& box : boxes) {
    add_lists(stage, box, lists);
  }
  return lists;
}

std::string PointList::spec() const {
  SourceConstants source;
  source.integer("threads", point_threads);
  source.integer("points_at_once", placed.points_at_once(registers_in_flight));
  source.integer("bin_copies", bin_copies(*placed.program));
  source.lookup("axis_of_digit", walking_order(*this));
  return "struct Spec {\n" + source.text() + program_source(placed) + "};\n";
}

std::string PointList::source() const {
  return fmt::format(R"(#include "kernels/pointwise/points.cuh"
using namespace dtfft::detail;
{}extern "C" __global__ void __launch_bounds__(Spec::threads)
points(const __grid_constant__ Points points, const __grid_constant__ Spec::Formula::Arguments arguments) {{
  extern __shared__ double shared[];
  run_points<Spec>(points, arguments, shared);
}}
)",
                     spec());
}

Points PointList::points() const {
  const Order order = walking_order(*this);
  const auto extent = [&](int digit) { return make_divisor(box.count[order[digit]]); };
  return {{extent(0), extent(1), extent(2)}, static_cast<unsigned>(box.volume())};
}

Index PointList::blocks() const {
  const Index needed = ceil_div(box.volume(), Index{point_threads} * placed.points_at_once(registers_in_flight));
  return placed.program->reductions.empty() ? needed : std::min(needed, most_reducing_blocks);
}

int PointList::shared_bytes() const {
  const Program& program = *placed.program;
  const Index words = program.reductions.empty() ? 0 : point_threads + bin_count(program) * bin_copies(program);
  return static_cast<int>(words * sizeof(double));
}

}  // namespace dtfft::detail
