#include <dtfft/any_plan.hpp>

#include "advisor/size_hint.hpp"
#include "plans/problem/agreement.hpp"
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

AnyPlan& AnyPlan::operator=(AnyPlan&& other) noexcept {
  AnyPlan taken(std::move(other));
  std::swap(state_, taken.state_);
  return *this;
}

AnyPlan::~AnyPlan() {
  // Ending a plan in a forked child would tell the parent's peers that it has gone, and wait for the parent's threads.
  if (state_ && state_->is_in_forked_child()) {
    [[maybe_unused]] const detail::PlanState* const left_to_the_parent = state_.release();
  }
}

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
int AnyPlan::gpu() const { return state().ranks().gpu; }
MPI_Comm AnyPlan::communicator() const { return state().communicator(); }

const Options& AnyPlan::options() const { return state().problem().options; }
std::string AnyPlan::option(std::string_view key) const { return options().get(key); }

void AnyPlan::prepare(Operation operation) { state().calls().prepare(operation); }
void AnyPlan::prepare(Operation operation, const Arguments& arguments) {
  state().calls().prepare({operation, arguments});
}
void AnyPlan::execute(Operation operation, const Arguments& arguments) {
  state().calls().execute({operation, arguments}, arguments);
}
void AnyPlan::start(Operation operation, const Arguments& arguments) {
  state().calls().start({operation, arguments}, arguments);
}
bool AnyPlan::test() { return state().calls().test(); }
void AnyPlan::wait() { state().calls().wait(); }

std::vector<StepTime> AnyPlan::profile(Operation operation, const Arguments& arguments) {
  return state().calls().profile({operation, arguments}, arguments);
}

void AnyPlan::agree(std::string_view call) { state().calls().agree(call); }
void AnyPlan::refuse(const Error& cause) { state().calls().refuse(cause); }
void AnyPlan::refuse_start(const Error& cause) { state().calls().refuse_start(cause); }

void AnyPlan::refuse_creation(MPI_Comm comm, const Error& cause) {
  detail::refuse_problem(detail::Communicator(comm), cause);
}

void AnyPlan::keep_while_started(std::shared_ptr<void> buffers) {
  state().calls().keep_while_started(std::move(buffers));
}

void AnyPlan::synchronize() const { state().calls().synchronize(); }

Index AnyPlan::workspace_bytes() const { return state().workspace_bytes(); }
void AnyPlan::set_workspace(void* memory, Index bytes) { state().calls().set_workspace(memory, bytes); }
Report AnyPlan::report(Operation operation) const { return state().report(operation); }
std::string AnyPlan::describe() const { return state().describe(Operation::forward()); }

}  // namespace dtfft
