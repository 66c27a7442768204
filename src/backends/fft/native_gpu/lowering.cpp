#include "backends/fft/native_gpu/lowering.hpp"

#include <utility>

#include "kernels/fft/gpu/split_lines.hpp"
#include "kernels/optimizer/plane_optimizer.hpp"

namespace dtfft::detail {
namespace {

/// Gives an Operand one dense array, without padding and dropped modes, and returns the Views that it had.
Views make_dense(Operand& operand, const AxisFft& fft, Schedule& schedule) {
  const View whole = schedule.add_temporary(operand.box, natural_order, operand.element);
  Views kept;
  for (const Box& range : kept_ranges(operand, fft.axis)) {
    kept.push_back(whole.part(range));
  }
  return std::exchange(operand.views, kept);
}

/// Each of these gives one side of a Stage a dense array, and returns the Copy that connects it.
Stage unpack_input(Stage& stage, Schedule& schedule) {
  Operand& input = stage.input;
  Views scattered = make_dense(input, stage.ffts().front(), schedule);
  Stage copy = copy_stage("unpack for " + stage.name, input.box, input.element, std::move(scattered), input.views);
  copy.input.as_floats = std::exchange(input.as_floats, false);
  return copy;
}

Stage pack_output(Stage& stage, Schedule& schedule) {
  Operand& output = stage.output;
  Views scattered = make_dense(output, stage.ffts().front(), schedule);
  Stage copy = copy_stage("pack after " + stage.name, output.box, output.element, output.views, std::move(scattered));
  copy.output.as_floats = std::exchange(output.as_floats, false);
  return copy;
}

std::vector<Stage> in_order(const std::optional<Stage>& before, const Stage& stage, const std::optional<Stage>& after) {
  std::vector<Stage> stages{stage};
  if (before) {
    stages.insert(stages.begin(), *before);
  }
  if (after) {
    stages.push_back(*after);
  }
  return stages;
}

/// Whether a field would be stored in an array from which the Program has yet to make another.
bool overwrites_what_it_reads_later(const Stage& stage) {
  if (line_method(stage.steps) != LineMethod::by_field || stage.steps.program()->outputs.size() == 1) {
    return false;
  }
  return std::ranges::any_of(stage.pointwise()->arrays, [&](const Operand& array) {
    const auto area_of = [](const View& view) { return view.location.area; };
    return std::ranges::count(stage.output.views, area_of(array.views.front()), area_of) > 0;
  });
}

/// The one array in which an Operand lies, in its own precision.
std::optional<View> plain_array_of(const Operand& operand) {
  return operand.as_floats ? std::nullopt : sole_view(operand.views, operand.box);
}

/// Split lines go field by field, and would take only a part of each sector from fields that interleave.
bool fields_may_interleave(const Operand& operand, const Schedule& schedule) {
  return std::ranges::any_of(operand.views, [&](const View& view) {
    return schedule.is_callers(view) && schedule.arrays[view.location.area].may_interleave;
  });
}

/// Split lines that scatter have their input, their middle and their blocks in memory at once, while a Copy lets the
/// blocks take the input's place. Among few peers, only the Slices of chunks are small enough to give that up.
bool affords_to_scatter(const Operand& output, const Schedule& schedule) {
  constexpr std::size_t few_blocks = 192;
  return schedule.chunks > 1 || output.views.size() > few_blocks;
}

/// Some ten planes are on their way at any time, and must fit L2. A field that fits as a whole has nothing to gain.
constexpr Index planes_in_l2 = 10;

bool is_plain_complex(const Stage& stage) {
  const AxisFfts& ffts = stage.ffts();
  return ffts.size() == 1 && ffts[0].axis < 2 && ffts[0].is_fourier() && !ffts[0].halves && ffts[0].is_whole() &&
         stage.temporaries.empty() && stage.pointwise() == nullptr;
}

bool are_one_view(const Operand& one, const Operand& other) {
  const std::optional<View> a = sole_view(one.views, one.box);
  const std::optional<View> b = sole_view(other.views, other.box);
  return a && b && one.box == other.box && a->location.area == b->location.area && same_location(*a, *b);
}

}  // namespace

std::optional<Stage> merged_for_plane_kernel(const Stage& first, const Stage& second, const GpuProfile& gpu) {
  const Operand& field = first.output;
  const Index plane_bytes = field.box.count[0] * field.box.count[1] * field.element.bytes();
  if (!is_plain_complex(first) || !is_plain_complex(second) || first.scale != 1 || !are_one_view(field, second.input) ||
      !are_one_view(field, second.output) || planes_in_l2 * plane_bytes > gpu.l2_bytes ||
      field.bytes() < gpu.l2_bytes) {
    return std::nullopt;
  }
  Stage both{.name = first.name + ", " + second.name,
             .input = first.input,
             .output = field,
             .steps = {first.ffts()[0], second.ffts()[0]},
             .scale = second.scale,
             .engine = first.engine};
  const std::optional<PlaneList> list = PlaneList::of(both);
  if (!list) {
    return std::nullopt;
  }
  const std::vector<RankedPlaneKernel> ranking = rank_plane_kernels(*list, gpu);
  if (ranking.empty() || ranking.front().speedup <= 1) {
    return std::nullopt;
  }
  return both;
}

std::vector<Stage> lower_for_line_kernel(Stage stage, Addressing addressing, Schedule& schedule) {
  std::optional<Stage> before;
  std::optional<Stage> after;
  if (overwrites_what_it_reads_later(stage)) {
    after = pack_output(stage, schedule);
  }
  while (!LineList::of(stage, addressing)) {
    if (!before && (after || stage.input.views.size() > stage.output.views.size())) {
      before = unpack_input(stage, schedule);
    } else {
      after = pack_output(stage, schedule);
    }
  }
  return in_order(before, stage, after);
}

std::vector<Stage> lower_for_split_lines(Stage stage, bool may_alias, Addressing addressing, Schedule& schedule) {
  const auto may_be_scattered = [&](const Operand& operand) {
    return addressing == Addressing::lists_or_tables && !fields_may_interleave(operand, schedule);
  };
  std::optional<Stage> before;
  std::optional<Stage> after;
  if (!plain_array_of(stage.input) && !(may_be_scattered(stage.input) && split_lines_reach_input(stage))) {
    before = unpack_input(stage, schedule);
  }
  const bool may_scatter = may_be_scattered(stage.output) && affords_to_scatter(stage.output, schedule);
  if (!plain_array_of(stage.output) && !(may_scatter && split_lines_reach_output(stage))) {
    after = pack_output(stage, schedule);
  }
  const std::optional<View> out = plain_array_of(stage.output);
  const auto may_lie_on_output = [&](const View& in) {
    return in.location.area == out->location.area ||
           (may_alias && schedule.is_callers(in) && schedule.is_callers(*out));
  };
  if (out && std::ranges::none_of(stage.input.views, may_lie_on_output)) {
    stage.temporaries = {*out};
  } else {
    stage.temporaries = {schedule.add_temporary(stage.output.box, natural_order, stage.output.element)};
  }
  return in_order(before, stage, after);
}

std::vector<Stage> lower_for_clusters(Stage stage, Addressing addressing, Schedule& schedule) {
  if (plain_array_of(stage.output) || affords_to_scatter(stage.output, schedule)) {
    return lower_for_line_kernel(std::move(stage), addressing, schedule);
  }
  Stage pack = pack_output(stage, schedule);
  std::vector<Stage> stages = lower_for_line_kernel(std::move(stage), addressing, schedule);
  stages.push_back(std::move(pack));
  return stages;
}

std::vector<LineList> line_passes(const Stage& stage) {
  const Views& middle = stage.temporaries;
  return middle.empty() ? std::vector{LineList::of(stage).value()} : split_lines(stage, middle.front());
}

bool lines_stay_in_place(const Stage& stage) {
  const std::optional<View> in = sole_view(stage.input.views, stage.input.box);
  const std::optional<View> out = sole_view(stage.output.views, stage.output.box);
  if (!in || !out) {
    return false;
  }
  const auto same_bytes = [&](Index in_elements, Index out_elements) {
    return in_elements * stage.input.element.bytes() == out_elements * stage.output.element.bytes();
  };
  const AxisFft& fft = stage.ffts().front();
  bool alike = same_bytes(in->location.offset, out->location.offset);
  for (int axis = 0; axis < axis_count; ++axis) {
    const Index from = in->location.stride[axis];
    const Index to = out->location.stride[axis];
    if (axis == fft.axis && stage.input.element != stage.output.element) {
      alike = alike && from == 1 && to == 1;  // The real line lies within the complex one.
    } else {
      alike = alike && (in->box.count[axis] == 1 || same_bytes(from, to));
    }
  }
  return alike;
}

}  // namespace dtfft::detail
