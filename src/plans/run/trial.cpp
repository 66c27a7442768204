#include "plans/run/trial.hpp"

#include <thread>

#include "plans/choose/candidates.hpp"
#include "plans/choose/cost.hpp"
#include "plans/run/scratch_field.hpp"
#include "runtime/mpi/unsettled.hpp"
#include "runtime/mpi/watch.hpp"
#include "tuning/selector.hpp"

namespace dtfft::detail {
namespace {

constexpr double least_timed_seconds = 2e-3;

/// A host that has queued about a thousand launches waits inside CUDA, where no deadline reaches it.
constexpr int most_queued_repeats = 16;

/// After this long an operation has stalled. The model may take the network for far faster than it is.
double stall_seconds(double predicted_seconds, int ranks) { return 30 + 0.05 * ranks + 1000 * predicted_seconds; }

/// The buffers of the Trials on one grid.
struct TrialFields {
  Grid grid;
  ScratchField input;
  ScratchField spectrum;
  ScratchField back;
};

}  // namespace

struct PlanTrials::State {
  Problem problem;
  const Communicators& ranks;
  const Platform& platform;
  Selector model{SelectorSettings{}};  ///< A Trial's kernels are not tuned in turn.
  std::optional<Reference> expected{};
  std::vector<std::weak_ptr<TrialFields>> fields{};
  int failures = 0;
  bool gpu_is_stuck = false;
};

namespace {

/// All ranks meet after each operation, as they do before each call of a plan. So when one fails, all are in the same.
class PlanTrial final : public Trial {
 public:
  PlanTrial(PlanTrials::State& state, const Choices& choices) : state_(state), choices_(choices) {
    bind();
    state.ranks.all.together([&] {
      fields_ = fields_for(choices.grid);
      const Schedule& forward = plan_->find(Operation::forward())->schedule();
      const Report report = assess(forward, state.problem, choices, state.platform, CostDetail::sizes);
      allowed_seconds_ = stall_seconds(report.predicted_seconds, state.problem.ranks);
    });
    allowed_seconds_ = state.ranks.all.max(allowed_seconds_);
  }
  PlanTrial(const PlanTrial&) = delete;
  PlanTrial& operator=(const PlanTrial&) = delete;

  ~PlanTrial() override {
    if (state_.gpu_is_stuck) {
      keep_for_good(plan_);
      keep_for_good(fields_);
    }
  }

  bool verify() override {
    state_.ranks.all.together([&] {
      fields_->spectrum.clear();
      fields_->back.clear();
    });
    transform(2);  // A graph may be recorded only the second time.
    return fields_->spectrum.holds(state_.expected.value().spectrum) &&
           fields_->back.holds(state_.expected.value().back);
  }

  double time() override {
    if (failures_at_binding_ < state_.failures) {  // That Trial may have taken down what the back ends share.
      bind();
      transform(2);
    }
    if (repeats_ == 0) {
      repeats_ = static_cast<int>(std::clamp(least_timed_seconds / state_.ranks.all.max(transform(1)), 1.0, 1000.0));
    }
    return transform(repeats_) / (2 * repeats_);
  }

 private:
  void bind() {
    plan_.reset();
    failures_at_binding_ = state_.failures;
    const Communicators& ranks = state_.ranks;
    ranks.binds_trial = true;
    const std::unique_ptr<bool, void (*)(bool*)> until_bound(&ranks.binds_trial, [](bool* flag) { *flag = false; });
    try {
      plan_ =
          std::make_shared<BoundPlan>(state_.problem, ranks, state_.platform, choices_, Workspace::own, state_.model);
    } catch (const GpuIsStuck&) {
      state_.gpu_is_stuck = true;
      throw;
    }
    ranks.all.together([&] {
      plan_->ready(Operation::forward());
      plan_->ready(Operation::backward());
      plan_->synchronize();  // The caller's earlier work does not count towards a deadline.
    });
  }

  std::shared_ptr<TrialFields> fields_for(Grid grid) {
    for (const auto& weak : state_.fields) {
      if (auto fields = weak.lock(); fields && fields->grid == grid) {
        return fields;
      }
    }
    const Problem& problem = state_.problem;
    const auto field = [&](Space space) { return ScratchField(problem, space, plan_->spaces().layout(space)); };
    if (!state_.expected) {
      state_.expected = reference_for(problem);
    }
    auto fields = std::make_shared<TrialFields>(
        TrialFields{grid, field(Space::physical), field(Space::spectral), field(Space::physical)});
    fields->input.fill(state_.expected.value().input);
    state_.fields.push_back(fields);
    return fields;
  }

  /// Forward and backward, `repeats` times. Returns the seconds taken.
  double transform(int repeats) {
    const std::array<std::byte*, 2> forward{fields_->input.data(), fields_->spectrum.data()};
    const std::array<std::byte*, 2> backward{fields_->spectrum.data(), fields_->back.data()};
    state_.ranks.all.barrier();
    const double start = MPI_Wtime();
    for (int done = 1; done <= repeats; ++done) {
      execute(Operation::forward(), forward, false);
      execute(Operation::backward(), backward, done == repeats || done % most_queued_repeats == 0);
    }
    return MPI_Wtime() - start;
  }

  /// If it fails or stalls on any rank, all throw, and the Trial cannot run again.
  void execute(const Task& task, Buffers buffers, bool waits_for_gpu) {
    BoundSchedule& schedule = plan_->ready(task);
    try {
      run_watched(state_.ranks, allowed_seconds_, [&] {
        plan_->execute(task, buffers);
        if (waits_for_gpu) {
          plan_->synchronize();
        }
      });
    } catch (const Error& failure) {
      ++state_.failures;
      plan_->abandon();
      schedule.forgo_exchanges();
      drain(failure);
      throw;
    }
  }

  void drain(const Error& failure) {
    const Problem& problem = state_.problem;
    const auto gpu_is_idle = [&] { return !problem.on_gpu() || cuda().is_idle(problem.options.stream); };
    try {
      run_watched(state_.ranks, allowed_seconds_, [&] {
        while (!plan_->try_drain() || !gpu_is_idle()) {
          keep_watch(state_.ranks);
          std::this_thread::yield();
        }
      });
    } catch (const Error&) {  // MPI keeps some messages, and so their memory. Later Trials get other fields.
      plan_->keep_to_the_end(fields_);
      std::erase_if(state_.fields, [&](const auto& fields) { return fields.lock() == fields_; });
      bool is_idle = false;
      try {
        is_idle = gpu_is_idle();
      } catch (const Error&) {  // A GPU that has failed is of no more use than one that hangs.
      }
      state_.gpu_is_stuck = state_.ranks.all.any(!is_idle);
      if (state_.gpu_is_stuck) {
        throw GpuIsStuck(fmt::format("a GPU hangs or has failed in a trial of '{}': {} Run again with another backend.",
                                     exchange_text(choices_), failure.what()));
      }
    }
  }

  PlanTrials::State& state_;
  Choices choices_;
  std::shared_ptr<TrialFields> fields_;
  std::shared_ptr<BoundPlan> plan_;
  int failures_at_binding_ = 0;
  double allowed_seconds_ = 0;
  int repeats_ = 0;
};

}  // namespace

PlanTrials::PlanTrials(const Problem& problem, const Communicators& ranks, const Platform& platform)
    : state_(new State{problem, ranks, platform}) {
  state_->problem.options.preserve_input = true;  // Every round reads the same input.
}

PlanTrials::~PlanTrials() = default;

Index PlanTrials::field_bytes(const Choices& choices) const {
  const Problem& problem = state_->problem;
  const Spaces spaces(problem, choices.grid, state_->ranks.all.rank());
  const auto bytes = [&](Space space) {
    return spaces.layout(space).size * problem.options.batch * problem.element(space).bytes();
  };
  return 2 * bytes(Space::physical) + bytes(Space::spectral);
}

std::unique_ptr<Trial> PlanTrials::prepare(const Choices& choices) {
  return std::make_unique<PlanTrial>(*state_, choices);
}

}  // namespace dtfft::detail
