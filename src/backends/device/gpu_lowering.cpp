#include "backends/device/gpu_lowering.hpp"

#include <optional>
#include <utility>

#include "kernels/pointwise/point_list.hpp"

namespace dtfft::detail {

Stage unpack_into(Stage& stage, const View& view) {
  Operand& input = stage.input;
  Views from = std::exchange(input.views, {view});
  for (const AxisFft& fft : stage.ffts()) {
    if (const Box zeros = fft.zeros_in(input.box); !zeros.empty()) {  // No Stage of a GPU has two such axes.
      from.push_back({zeros, view.location, true});
    }
  }
  Stage copy = copy_stage("unpack for " + stage.name, input.box, input.element, std::move(from), {view});
  const Program* const program = stage.steps.program();
  const bool is_linear = program == nullptr || program->is_product;
  if (is_linear) {
    copy.scale = std::exchange(stage.scale, 1);
  }
  return copy;
}

Stage pack_from(Stage& stage, const View& view, const std::string& name) {
  Operand& output = stage.output;
  return copy_stage("pack after " + name, output.box, output.element, {view}, std::exchange(output.views, {view}));
}

std::vector<Stage> lower_pointwise(Stage stage, Schedule& schedule) {
  const auto dense_array_for = [&](const Operand& operand) {
    return schedule.add_temporary(operand.box, natural_order, operand.element);
  };
  std::vector<Stage> stages;
  std::optional<Stage> pack;
  while (!PointList::of(stage)) {
    if (stage.input.views.size() > stage.output.views.size()) {
      stages.push_back(unpack_into(stage, dense_array_for(stage.input)));
    } else {
      pack = pack_from(stage, dense_array_for(stage.output), stage.name);
    }
  }
  stages.push_back(std::move(stage));
  if (pack) {
    stages.push_back(std::move(*pack));
  }
  return stages;
}

}  // namespace dtfft::detail
