#include "compat/fftw_mpi/array_plan.hpp"

#include <cstddef>
#include <optional>

#include "compat/fftw_mpi/messages.hpp"

namespace dtfft::fftw_mpi {
namespace {

/// A rank without data may pass null.
void* field_at(void* array, Index bytes) { return array == nullptr ? nullptr : static_cast<std::byte*>(array) + bytes; }

Options options_for(MPI_Comm comm, const Recipe& recipe, Index max_workspace) {
  Options options = recipe.options(place_in(comm));
  options.max_workspace = max_workspace;
  options.workspace = plans_may_overlap() ? Workspace::own : Workspace::shared;
  if (variable("DTFFT_GRID").empty()) {
    options.grid = Grid::slab();
  }
  return options;
}

}  // namespace

bool plans_may_overlap() {
  int level = MPI_THREAD_SINGLE;
  MPI_Query_thread(&level);
  return level == MPI_THREAD_MULTIPLE;
}

ArrayPlan::ArrayPlan(MPI_Comm comm, const Recipe& recipe, Index max_workspace)
    : recipe_(recipe),
      plan_(comm, recipe.dims, recipe.kind, recipe.precision, options_for(comm, recipe, max_workspace)),
      in_fields_(recipe.batch),
      out_fields_(recipe.batch) {
  // This also takes the pages of the workspace, so that a lack of memory shows while there is still a way to say so.
  const Arguments arguments{.fields = recipe.batch > 1 ? std::optional(recipe.batch) : std::nullopt};
  plan_.prepare(Operation::forward(), arguments);
  plan_.prepare(Operation::backward(), arguments);
}

void ArrayPlan::execute(Operation operation, void* in, void* out) {
  if (recipe_.batch == 1) {
    plan_.execute(operation, {.in = in, .out = out});
    return;
  }
  for (Index field = 0; field < recipe_.batch; ++field) {
    in_fields_[field] = field_at(in, field * recipe_.element_bytes(operation.from));
    out_fields_[field] = field_at(out, field * recipe_.element_bytes(operation.to));
  }
  plan_.execute(operation, {.fields = recipe_.batch, .in_fields = in_fields_.data(), .out_fields = out_fields_.data()});
}

}  // namespace dtfft::fftw_mpi
