#include "compat/fftw_mpi/plan.hpp"

#include <fmt/format.h>

#include <cmath>
#include <cstdint>
#include <utility>

#include "compat/fftw_mpi/messages.hpp"

namespace dtfft::fftw_mpi {
namespace {

/// A rank without data may pass null.
void* field_at(void* array, Index bytes) { return array == nullptr ? nullptr : static_cast<std::byte*>(array) + bytes; }

}  // namespace

Arguments arguments_for(Index batch) {
  Arguments arguments;
  if (batch > 1) {
    arguments.fields = batch;
  }
  return arguments;
}

LayerPlan::LayerPlan(std::shared_ptr<AnyPlan> plan, const Request& request, const Recipe& recipe)
    : plan_(std::move(plan)),
      operation_(operation_for(request)),
      request_text_(request.text()),
      in_(request.in),
      out_(request.out),
      in_element_bytes_(recipe.element_bytes(operation_.from)),
      out_element_bytes_(recipe.element_bytes(operation_.to)),
      in_fields_(recipe.batch),
      out_fields_(recipe.batch) {}

void LayerPlan::execute(void* in, void* out) {
  Arguments arguments = arguments_for(std::ssize(in_fields_));
  if (arguments.fields) {
    for (Index field = 0; field < *arguments.fields; ++field) {
      in_fields_[field] = field_at(in, field * in_element_bytes_);
      out_fields_[field] = field_at(out, field * out_element_bytes_);
    }
    arguments.in_fields = in_fields_.data();
    arguments.out_fields = out_fields_.data();
  } else {
    arguments.in = in;
    arguments.out = out;
  }
  try {
    plan_->execute(operation_, arguments);
  } catch (const Error& error) {
    give_up(fmt::format("the FFTW-MPI plan for {} cannot be executed: {}", request_text_, error.what()));
  }
}

std::string LayerPlan::description() const {
  return fmt::format("(dtfft {}\n{})", request_text_, to_string(plan_->report(operation_)));
}

double LayerPlan::operations() const {
  const Dims dims = plan_->dims();
  auto points = static_cast<double>(in_fields_.size());
  double levels = 0;
  for (std::size_t axis = 0; axis < dims.size(); ++axis) {
    points *= static_cast<double>(dims[axis]);
    if (plan_->options().transforms[axis] != Transform::none) {
      levels += std::log2(dims[axis]);
    }
  }
  const double per_level = plan_->kind() == Kind::c2c ? 5 : 2.5;
  return per_level * points * levels / place_in(plan_->communicator()).ranks;
}

double LayerPlan::predicted_seconds() const { return plan_->report(operation_).predicted_seconds; }

void* handle_for(std::unique_ptr<LayerPlan> plan) { return reinterpret_cast<std::byte*>(plan.release()) + 1; }

LayerPlan* layer_plan(const void* handle) {
  const auto address = reinterpret_cast<std::uintptr_t>(handle);
  return address % 2 == 1 ? reinterpret_cast<LayerPlan*>(address - 1) : nullptr;
}

}  // namespace dtfft::fftw_mpi
