#include "geometry/stage_steps.hpp"

#include <utility>

#include "support/names.hpp"
#include "support/overloaded.hpp"

namespace dtfft::detail {
namespace {

std::string name_of_fft(const AxisFft& fft) {
  if (fft.halves) {
    return fft.forward() ? "r2c x" : "c2r x";
  }
  return fmt::format("{}{} {}", fft.forward() ? "" : "i", name_of(fft.transform), axis_names[fft.axis]);
}

std::string name_of_program(const Program& program) {
  return program.is_product ? "multiply" : fmt::format("formula {}>{}", program.inputs, program.outputs.size());
}

}  // namespace

StageSteps::StageSteps(std::initializer_list<StageStep> steps) {
  for (const StageStep& step : steps) {
    append(step);
  }
}

void StageSteps::append(StageStep step) {
  if (const auto* const fft = std::get_if<AxisFft>(&step)) {
    ffts_.push_back(*fft);
    ffts_before_ += program() == nullptr ? 1 : 0;
  }
  steps_.push_back(std::move(step));
}

void StageSteps::remove_last() {
  if (std::holds_alternative<AxisFft>(steps_.back())) {
    ffts_.pop_back();
    ffts_before_ = std::min<Index>(ffts_before_, std::ssize(ffts_));
  }
  steps_.pop_back();
}

const Program* StageSteps::program() const {
  const auto* const pointwise = find<Pointwise>();
  return pointwise == nullptr ? nullptr : pointwise->program.get();
}

bool StageSteps::needs_whole(int axis) const {
  const Overloaded needs{
      [&](const AxisFft& fft) { return fft.axis == axis; },
      [&](const Pointwise& pointwise) { return axis == batch_axis && !pointwise.program->is_per_field(); },
      [](const Multiply& /*multiply*/) { return false; },
      [&](const RealToRealMap& map) { return map.fft.axis == axis; },
  };
  return std::ranges::any_of(steps_, [&](const StageStep& step) { return std::visit(needs, step); });
}

std::string StageSteps::text() const {
  const Overloaded name{
      [](const AxisFft& fft) { return name_of_fft(fft); },
      [](const Pointwise& pointwise) { return name_of_program(*pointwise.program); },
      [](const Multiply& /*multiply*/) { return std::string("multiply"); },
      [](const RealToRealMap& map) { return std::string(map.spreads() ? "spread" : "collect"); },
  };
  std::vector<std::string> names;
  names.reserve(steps_.size());
  for (const StageStep& step : steps_) {
    names.push_back(std::visit(name, step));
  }
  return listed(names, ", ");
}

}  // namespace dtfft::detail
