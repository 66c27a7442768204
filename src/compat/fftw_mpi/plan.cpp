#include "compat/fftw_mpi/plan.hpp"

#include <fmt/format.h>

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "compat/fftw_mpi/messages.hpp"

namespace dtfft::fftw_mpi {
namespace {

double customary_operations(const Recipe& recipe) {
  auto points = static_cast<double>(recipe.batch);
  double levels = 0;
  for (std::size_t axis = 0; axis < recipe.dims.size(); ++axis) {
    points *= static_cast<double>(recipe.dims[axis]);
    if (recipe.transforms[axis] != Transform::none) {
      levels += std::log2(recipe.dims[axis]);
    }
  }
  return (recipe.kind == Kind::c2c ? 5 : 2.5) * points * levels;
}

}  // namespace

LayerPlan::LayerPlan(std::shared_ptr<ArrayPlan> plan, const Request& request, const Recipe& recipe)
    : plan_(std::move(plan)),
      operation_(operation_for(request)),
      request_text_(request.text()),
      operations_(customary_operations(recipe) / place_in(request.comm).ranks),
      in_(request.in),
      out_(request.out) {}

void LayerPlan::execute(void* in, void* out) {
  try {
    plan_->execute(operation_, in, out);
  } catch (const Error& error) {
    give_up(fmt::format("the FFTW-MPI plan for {} cannot be executed: {}", request_text_, error.what()));
  }
}

std::string LayerPlan::description() const {
  return fmt::format("(dtfft {}\n{})", request_text_, to_string(plan_->report(operation_)));
}

double LayerPlan::predicted_seconds() const { return plan_->report(operation_).predicted_seconds; }

void* handle_for(std::unique_ptr<LayerPlan> plan) { return reinterpret_cast<std::byte*>(plan.release()) + 1; }

LayerPlan* layer_plan(const void* handle) {
  const auto address = reinterpret_cast<std::uintptr_t>(handle);
  return address % 2 == 1 ? reinterpret_cast<LayerPlan*>(address - 1) : nullptr;
}

}  // namespace dtfft::fftw_mpi
