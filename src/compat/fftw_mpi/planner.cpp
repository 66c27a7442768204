#include "compat/fftw_mpi/planner.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <memory>
#include <string>

#include "compat/fftw_mpi/messages.hpp"
#include "compat/fftw_mpi/plan.hpp"
#include "compat/fftw_mpi/real_fftw.hpp"
#include "compat/fftw_mpi/recent_plans.hpp"

namespace dtfft::fftw_mpi {
namespace {

/// The default workspace, as a part of the largest rank's array. FFTW's own buffers take about as much.
constexpr double workspace_share = 0.3;

/// A smaller workspace would cost time, and save less than MPI's buffers take.
constexpr Index least_workspace_bytes = Index{2} << 20;

std::shared_ptr<AnyPlan> create(MPI_Comm comm, const Recipe& recipe, const Options& options) {
  auto plan = std::make_shared<AnyPlan>(comm, recipe.dims, recipe.kind, recipe.precision, options);
  for (const Operation operation : {Operation::forward(), Operation::backward()}) {
    plan->prepare(operation, arguments_for(recipe.batch));
  }
  return plan;
}

/// Collective. It throws on all ranks or on none.
std::shared_ptr<AnyPlan> create_with_defaults(MPI_Comm comm, const Recipe& recipe) {
  const Place place = place_in(comm);
  Options options = recipe.options(place);
  if (variable("DTFFT_GRID").empty()) {
    options.grid = Grid::slab();
  }
  if (!variable("DTFFT_MAX_WORKSPACE").empty()) {
    return create(comm, recipe, options);
  }
  const auto largest_bytes = static_cast<double>(recipe.array_bytes({.rank = 0, .ranks = place.ranks}));
  options.max_workspace = std::max(static_cast<Index>(workspace_share * largest_bytes), least_workspace_bytes);
  return create(comm, recipe, options);
}

Outcome outcome_of(MPI_Comm comm, const Recipe& recipe) {
  if (std::optional<Outcome> recent = find_recent(comm, recipe)) {
    return *recent;
  }
  Outcome outcome;
  try {
    outcome.plan = create_with_defaults(comm, recipe);
  } catch (const Error& error) {
    outcome.failure = error.what();
    if (outcome.failure.ends_with('.')) {
      outcome.failure.pop_back();
    }
  }
  keep_recent(comm, recipe, outcome);
  return outcome;
}

void* leave_to_fftw(const Request& request, const std::string& reason, bool is_expected) {
  const std::string_view single = request.precision == Precision::float32 ? "f" : "";
  if (find_real(request.precision, "mpi_plan_many_dft") == nullptr) {
    tell(request.comm, fmt::format("{}: the plan is NULL, because {}. To let FFTW run such plans, link with "
                                   "-ldtfft_fftw3_mpi -Wl,--no-as-needed -lfftw3{}_mpi -lfftw3{}.",
                                   request.text(), reason, single, single));
    return nullptr;
  }
  if (!is_expected || is_logging()) {
    tell(request.comm, fmt::format("{}: FFTW runs it, because {}.", request.text(), reason));
  }
  return plan_with_real(request);
}

}  // namespace

void* make_plan(const Request& request) {
  if (!plans_come_back(request.precision)) {
    const std::string reason = fmt::format(
        "FFTW's own {}_execute comes first. Put libdtfft_fftw3_mpi before FFTW's "
        "libraries, and link those dynamically",
        prefix_of(request.precision));
    return leave_to_fftw(request, reason, true);
  }
  if (const std::optional<std::string> obstacle = obstacle_to(request)) {
    return leave_to_fftw(request, *obstacle, true);
  }
  const Recipe recipe = recipe_for(request, planner_threads(request.precision));
  Outcome outcome = outcome_of(request.comm, recipe);
  if (!outcome.plan) {
    return leave_to_fftw(request, "dtfft says: " + outcome.failure, false);
  }
  if (is_logging()) {
    tell(request.comm, fmt::format("{}: dtfft runs it.", request.text()));
  }
  return handle_for(std::make_unique<LayerPlan>(std::move(outcome.plan), request, recipe));
}

}  // namespace dtfft::fftw_mpi
