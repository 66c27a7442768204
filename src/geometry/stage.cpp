#include "geometry/stage.hpp"

namespace dtfft::detail {

const Operand* Stage::multiplier() const {
  const auto* const multiply = steps.find<Multiply>();
  return multiply == nullptr ? nullptr : &multiply->factors;
}

bool Stage::has_work() const {
  if (const Pointwise* const step = pointwise()) {
    return !step->points.empty();
  }
  return !input.views.empty() && !output.views.empty();
}

std::vector<const Operand*> Stage::operands() const {
  std::vector<const Operand*> all{&input, &output};
  for (const StageStep& step : steps) {
    if (const auto* const multiply = std::get_if<Multiply>(&step)) {
      all.push_back(&multiply->factors);
    } else if (const auto* const pointwise = std::get_if<Pointwise>(&step)) {
      for (const Operand& array : pointwise->arrays) {
        all.push_back(&array);
      }
    }
  }
  return all;
}

Stage copy_stage(std::string name, const Box& box, Element element, Views from, Views to) {
  return {.name = std::move(name), .input = {box, element, std::move(from)}, .output = {box, element, std::move(to)}};
}

Stage with_multiply(Stage stage) {
  StageSteps steps;
  for (const StageStep& step : stage.steps) {
    const auto* const pointwise = std::get_if<Pointwise>(&step);
    if (pointwise == nullptr || !pointwise->program->is_product) {
      steps.append(step);
      continue;
    }
    Operand factors = pointwise->arrays.front();
    for (const AxisFft& fft : stage.steps.ffts_before()) {
      factors.views = to_all_modes(factors.views, fft);
      factors.box.count[fft.axis] = fft.full();
    }
    steps.append(Multiply{std::move(factors)});
  }
  stage.steps = std::move(steps);
  return stage;
}

StageCopies copies_of(const Stage& stage) {
  StageCopies list;
  Views gather = stage.input.views;
  std::stable_sort(gather.begin(), gather.end(), [](const View& a, const View& b) { return a.sender < b.sender; });
  for (const View& from : gather) {
    for (const View& to : stage.output.views) {
      if (auto copy = copy_between(from, to)) {
        copy->write = copy->write == Write::zero ? Write::zero : stage.write;
        list.copies.push_back(*copy);
        list.senders.push_back(from.sender);
      }
    }
  }
  return list;
}

std::pair<int, int> StageCopies::from(int sender) const {
  const auto [first, last] = std::equal_range(senders.begin(), senders.end(), sender);
  return {static_cast<int>(first - senders.begin()), static_cast<int>(last - first)};
}

}  // namespace dtfft::detail
