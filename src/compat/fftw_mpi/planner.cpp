#include "compat/fftw_mpi/planner.hpp"

#include <fmt/format.h>

#include <limits>
#include <memory>
#include <string>

#include "compat/fftw_mpi/messages.hpp"
#include "compat/fftw_mpi/plan.hpp"
#include "compat/fftw_mpi/real_fftw.hpp"
#include "compat/fftw_mpi/recent_plans.hpp"
#include "compat/fftw_mpi/workspace_limit.hpp"
#include "runtime/mpi/together.hpp"

namespace dtfft::fftw_mpi {
namespace {

bool real_planner_is_loaded(Precision precision) { return find_real(precision, "mpi_plan_many_dft") != nullptr; }

/// Collective. It throws on all ranks or on none.
std::shared_ptr<ArrayPlan> plan_within_limit(MPI_Comm comm, const Recipe& recipe) {
  Index limit = 0;
  detail::together(comm, [&] { limit = workspace_limit_for(recipe, place_in(comm).ranks); });
  try {
    return std::make_shared<ArrayPlan>(comm, recipe, limit);
  } catch (const Error& error) {
    // FFTW keeps the program within the memory that it had. Without FFTW, more memory is better than no plan.
    const bool has_no_other_way = !real_planner_is_loaded(recipe.precision) && !user_limits_workspace();
    if (error.code() != ErrorCode::out_of_memory || !on_all_ranks(comm, has_no_other_way)) {
      throw;
    }
  }
  return std::make_shared<ArrayPlan>(comm, recipe, std::numeric_limits<Index>::max());
}

Outcome outcome_of(MPI_Comm comm, const Recipe& recipe) {
  if (std::optional<Outcome> recent = find_recent(comm, recipe)) {
    return *recent;
  }
  Outcome outcome;
  try {
    outcome.plan = plan_within_limit(comm, recipe);
  } catch (const Error& error) {
    outcome.failure = error.what();
    if (outcome.failure.ends_with('.')) {
      outcome.failure.pop_back();
    }
  }
  keep_recent(comm, recipe, outcome);
  outcome.is_new = true;
  return outcome;
}

/// A transpose has no arithmetic on which to gain, and in rounds it makes more passes than FFTW's. Collective.
bool fftw_is_faster(const Request& request, const Recipe& recipe) {
  if (request.family != Family::transpose || !real_planner_is_loaded(request.precision)) {
    return false;
  }
  return on_all_ranks(request.comm,
                      !user_limits_workspace() &&
                          recipe.largest_array_bytes() > workspace_limit_for(recipe, place_in(request.comm).ranks));
}

void* leave_to_fftw(const Request& request, const std::string& reason, bool warns) {
  const std::string_view single = request.precision == Precision::float32 ? "f" : "";
  if (!real_planner_is_loaded(request.precision)) {
    tell(request.comm, fmt::format("{}: the plan is NULL, because {}. To let FFTW run such plans, link with "
                                   "-ldtfft_fftw3_mpi -Wl,--no-as-needed -lfftw3{}_mpi -lfftw3{}.",
                                   request.text(), reason, single, single));
    return nullptr;
  }
  if (warns || is_logging()) {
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
    return leave_to_fftw(request, reason, false);
  }
  if (const std::optional<std::string> obstacle = obstacle_to(request)) {
    return leave_to_fftw(request, *obstacle, false);
  }
  const Recipe recipe = recipe_for(request, planner_threads(request.precision));
  if (fftw_is_faster(request, recipe)) {
    return leave_to_fftw(request, "dtfft is faster at so large a transpose only with DTFFT_MAX_WORKSPACE=unlimited",
                         false);
  }
  Outcome outcome = outcome_of(request.comm, recipe);
  if (!outcome.plan) {
    return leave_to_fftw(request, "dtfft says: " + outcome.failure, outcome.is_new);
  }
  if (is_logging()) {
    tell(request.comm, fmt::format("{}: dtfft runs it.", request.text()));
  }
  return handle_for(std::make_unique<LayerPlan>(std::move(outcome.plan), request, recipe));
}

}  // namespace dtfft::fftw_mpi
