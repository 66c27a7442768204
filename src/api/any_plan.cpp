#include <dtfft/any_plan.hpp>

#include "advisor/size_hint.hpp"
#include "plans/run/plan_state.hpp"
#include "support/log.hpp"
#include "support/names.hpp"

namespace dtfft {
namespace {

Space checked(Space space) {
  detail::name_of(space, "a space");
  return space;
}

void log_size_hint(const detail::Problem& problem) {
  const std::string hint =
      detail::size_hint(problem.dims, problem.kind, problem.precision, problem.options.device, problem.ranks);
  if (!hint.empty()) {
    detail::write_log(hint);
  }
}

}  // namespace

AnyPlan::AnyPlan(MPI_Comm comm, const Dims& dims, Kind kind, Precision precision, const Options& options) {
  try {
    state_ = std::make_unique<detail::PlanState>(comm, dims, kind, precision, options);
    if (state_->logs()) {
      log_size_hint(state_->problem());
    }
  } catch (...) {
    throw detail::current_error();
  }
}

AnyPlan::AnyPlan(AnyPlan&& other) noexcept = default;
AnyPlan& AnyPlan::operator=(AnyPlan&& other) noexcept = default;
AnyPlan::~AnyPlan() = default;

detail::PlanState& AnyPlan::state() const {
  if (!state_) {
    detail::fail(ErrorCode::invalid_state, "this plan was moved from, and holds nothing.");
  }
  return *state_;
}

Like::Like(const AnyPlan& plan) : boxes(std::make_shared<const detail::PlanBoxes>(plan.state().spaces().boxes())) {}

Dims AnyPlan::dims() const { return state().problem().dims; }
Layout AnyPlan::layout(Space space) const { return state().spaces().layout(checked(space)); }

Dims AnyPlan::extents(Space space) const {
  const detail::Point all = state().problem().extents(checked(space));
  return {all.begin(), all.begin() + std::ssize(state().problem().dims)};
}

bool AnyPlan::is_complex(Space space) const { return state().problem().element(checked(space)).complex; }
Kind AnyPlan::kind() const { return state().problem().kind; }
Precision AnyPlan::precision() const { return state().problem().precision; }
MPI_Comm AnyPlan::communicator() const { return state().communicator(); }

const Options& AnyPlan::options() const { return state().problem().options; }
std::string AnyPlan::option(std::string_view key) const { return options().get(key); }

void AnyPlan::prepare(Operation operation) { state().prepare(operation); }
void AnyPlan::prepare(Operation operation, const Arguments& arguments) { state().prepare({operation, arguments}); }
void AnyPlan::execute(Operation operation, const Arguments& arguments) { state().execute(operation, arguments); }
void AnyPlan::start(Operation operation, const Arguments& arguments) { state().start(operation, arguments); }
bool AnyPlan::test() { return state().test(); }
void AnyPlan::wait() { state().wait(); }

std::vector<StepTime> AnyPlan::profile(Operation operation, const Arguments& arguments) {
  return state().profile(operation, arguments);
}

void AnyPlan::synchronize() const { state().synchronize(); }

Index AnyPlan::workspace_bytes() const { return state().workspace_bytes(); }
void AnyPlan::set_workspace(void* memory, Index bytes) { state().set_workspace(memory, bytes); }
Report AnyPlan::report(Operation operation) const { return state().report(operation); }
std::string AnyPlan::describe() const { return state().describe(); }

}  // namespace dtfft
