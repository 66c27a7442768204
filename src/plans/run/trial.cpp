#include "plans/run/trial.hpp"

#include "plans/run/scratch_field.hpp"
#include "tuning/selector.hpp"

namespace dtfft::detail {
namespace {

constexpr double least_timed_seconds = 2e-3;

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
};

namespace {

class PlanTrial final : public Trial {
 public:
  PlanTrial(PlanTrials::State& state, const Choices& choices)
      : state_(state), plan_(state.problem, state.ranks, state.platform, choices, Workspace::own, state.model) {
    state.ranks.all.together([&] {
      fields_ = fields_for(choices.grid);
      plan_.ready(Operation::forward());
      plan_.ready(Operation::backward());
    });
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
    if (repeats_ == 0) {
      repeats_ = static_cast<int>(std::clamp(least_timed_seconds / state_.ranks.all.max(transform(1)), 1.0, 1000.0));
    }
    return transform(repeats_) / (2 * repeats_);
  }

 private:
  std::shared_ptr<TrialFields> fields_for(Grid grid) {
    for (const auto& weak : state_.fields) {
      if (auto fields = weak.lock(); fields && fields->grid == grid) {
        return fields;
      }
    }
    const Problem& problem = state_.problem;
    const auto field = [&](Space space) { return ScratchField(problem, space, plan_.spaces().layout(space)); };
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
    for (int i = 0; i < repeats; ++i) {
      plan_.execute(Operation::forward(), forward);
      plan_.execute(Operation::backward(), backward);
    }
    plan_.synchronize();
    return MPI_Wtime() - start;
  }

  PlanTrials::State& state_;
  std::shared_ptr<TrialFields> fields_;
  BoundPlan plan_;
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
