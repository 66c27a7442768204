#include "plans/schedule/route/formula_stages.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "runtime/hooks.hpp"

namespace dtfft::detail {
namespace {

/// Whether what a Program leaves in a zero slot could spoil other lines, with which an engine shares an FFT.
bool zero_slots_can_spread(const Problem& problem, const GlobalStages& stages) {
  const auto mixes_lines = [](const GlobalStage& stage) {
    return stage.engine != nullptr && !stage.engine->traits().has_stable_bits;
  };
  return problem.kind == Kind::r2r && std::ranges::any_of(problem.ffts, &AxisFft::has_zero_slot) &&
         std::ranges::any_of(stages, mixes_lines);
}

class FormulaRoute {
 public:
  FormulaRoute(const Problem& problem, const Spaces& spaces, const EngineContext& context)
      : problem_(problem),
        spaces_(spaces),
        context_(context),
        forward_(forward_stages(spaces, context)),
        guards_zero_slots_(zero_slots_can_spread(problem, forward_)) {}

  GlobalStages stages_of(const PhaseChain& chain) && {
    for (std::size_t i = 0; i < chain.phases.size(); ++i) {
      const Phase& phase = chain.phases[i];
      GlobalStages leaving = phase.leaving > 0 ? transforms_between(phase, chain.phases[i + 1]) : GlobalStages{};
      if (phase.program) {
        add_pointwise(phase, leaving);
      } else if (phase.space == Space::spectral && !leaving.empty()) {
        leaving.front().ignores_zero_slots = true;
      }
      stages_.insert(stages_.end(), leaving.begin(), leaving.end());
    }
    return with_converting_copies(stages_, problem_);
  }

 private:
  [[nodiscard]] Decomposition with_fields(const Decomposition& boxes, int fields) const {
    return boxes.resized(batch_axis, std::max(fields, 1) * problem_.options.batch);
  }

  [[nodiscard]] GlobalStages transforms_between(const Phase& from, const Phase& to) const {
    GlobalStages stages = from.space == Space::physical ? forward_ : mirrored(forward_);
    const auto transforms = [](const GlobalStage& stage) { return !stage.only_copies(); };
    if (std::ranges::any_of(stages, transforms)) {
      if (!from.needs_callers_boxes) {
        stages.erase(stages.begin(), std::ranges::find_if(stages, transforms));
      }
      if (!to.needs_callers_boxes) {
        stages.erase(std::find_if(stages.rbegin(), stages.rend(), transforms).base(), stages.end());
      }
    }
    for (GlobalStage& stage : stages) {
      stage.before = with_fields(stage.before, from.leaving);
      stage.after = with_fields(stage.after, from.leaving);
    }
    return stages;
  }

  /// The data at rest in the Boxes of a Phase.
  [[nodiscard]] GlobalStage place_of(const Phase& phase, const GlobalStages& leaving) const {
    if (!stages_.empty()) {
      return GlobalStage::idle(stages_.back().after, stages_.back().pencil);
    }
    if (!leaving.empty()) {
      return GlobalStage::idle(with_fields(leaving.front().before, 0), leaving.front().pencil);
    }
    return spaces_.at(phase.space);
  }

  /// One Stage in place of two, unless each has a Program.
  static std::optional<GlobalStage> fused(const GlobalStage& first, const GlobalStage& second) {
    if (first.steps.program() != nullptr && second.steps.program() != nullptr) {
      return std::nullopt;
    }
    GlobalStage both = first;
    both.after = second.after;
    both.engine = first.engine != nullptr ? first.engine : second.engine;
    for (const StageStep& step : second.steps) {
      both.steps.append(step);
    }
    return both;
  }

  [[nodiscard]] bool can_run(const std::optional<GlobalStage>& stage) const {
    if (!stage || stage->engine == nullptr) {
      return stage.has_value();
    }
    return !test_hooks().formulas_are_unfused && std::ranges::none_of(stage->ffts(), &AxisFft::splits_nyquist) &&
           stage->engine->fuses(context_, stage->steps);
  }

  /// Adds the Stage of a Phase. It may take in the last Stage so far, and the first of those that are `leaving`.
  void add_pointwise(const Phase& phase, GlobalStages& leaving) {
    GlobalStage alone = place_of(phase, leaving);
    alone.steps.append(Pointwise{phase.program});
    alone.after = with_fields(alone.after, phase.leaving);

    const bool guards = guards_zero_slots_ && phase.space == Space::spectral;
    const bool may_lead = !leaving.empty() && !guards;
    if (guards && !leaving.empty()) {
      leaving.front().ignores_zero_slots = true;
    }
    const std::optional<GlobalStage> tail = stages_.empty() ? std::nullopt : fused(stages_.back(), alone);
    const std::optional<GlobalStage> head = may_lead ? fused(alone, leaving.front()) : std::nullopt;
    const std::optional<GlobalStage> turn = may_lead && tail ? fused(*tail, leaving.front()) : std::nullopt;
    if (can_run(turn)) {
      stages_.back() = turn.value();
      leaving.erase(leaving.begin());
    } else if (can_run(tail)) {
      stages_.back() = tail.value();
    } else if (can_run(head)) {
      stages_.push_back(head.value());
      leaving.erase(leaving.begin());
    } else {
      stages_.push_back(std::move(alone));
    }
  }

  const Problem& problem_;
  const Spaces& spaces_;
  const EngineContext& context_;
  GlobalStages forward_;
  bool guards_zero_slots_;
  GlobalStages stages_;
};

}  // namespace

GlobalStages formula_stages(const Problem& problem, const Spaces& spaces, const EngineContext& context,
                            const PhaseChain& chain) {
  return FormulaRoute(problem, spaces, context).stages_of(chain);
}

}  // namespace dtfft::detail
