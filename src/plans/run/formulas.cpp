#include "plans/run/formulas.hpp"

#include <algorithm>
#include <utility>

#include "geometry/formula/parser.hpp"
#include "geometry/formula/tokens.hpp"
#include "plans/run/calls/formula_arguments.hpp"
#include "plans/run/plan_state.hpp"

namespace dtfft::detail {
namespace {

/// Collective.
void expect_same_text(std::string_view text, const Communicator& ranks) {
  const std::string first = ranks.broadcast(std::string(text));
  ranks.together([&] {
    if (text != first) {
      const auto offset = static_cast<std::size_t>(std::ranges::mismatch(text, first).in1 - text.begin());
      refuse_at(place_in(text, offset),
                "here the text of rank {} differs from that of rank 0. Give all ranks the same text, and pass what "
                "differs as a number.",
                ranks.rank());
    }
  });
}

}  // namespace

PlanFormulas::PlanFormulas(PlanState& state) : plan_(&state, [](PlanState* /*owned elsewhere*/) {}) {}

void PlanFormulas::forget_destroyed() {
  constexpr std::size_t at_once = 64;
  std::vector<Made> kept;
  for (std::size_t first = 0; first < made_.size(); first += at_once) {
    const std::size_t count = std::min(at_once, made_.size() - first);
    std::uint64_t destroyed = 0;
    for (std::size_t i = 0; i < count; ++i) {
      destroyed |= made_[first + i].state.expired() ? std::uint64_t{1} << i : 0;
    }
    destroyed = plan_->ranks().all.common_bits(destroyed);
    for (std::size_t i = 0; i < count; ++i) {
      if ((destroyed >> i & 1U) != 0) {
        plan_->bound().forget(made_[first + i].task);
      } else {
        kept.push_back(made_[first + i]);
      }
    }
  }
  made_ = std::move(kept);
}

std::shared_ptr<const FormulaState> PlanFormulas::create(std::string_view text) {
  const Communicator& ranks = plan_->ranks().all;
  std::shared_ptr<const FormulaState> state;
  ranks.together([&] {
    const Task task(std::make_shared<const FormulaGraph>(parse_formula(text, plan_->problem().formula_setting())),
                    count_ + 1);
    state = std::make_shared<const FormulaState>(
        FormulaState{plan_, task, parameters_of(plan_->problem(), plan_->spaces(), *task.formula)});
  });
  expect_same_text(text, ranks);
  forget_destroyed();
  ++count_;
  made_.push_back({state->task, state});
  plan_->prepare(state->task);
  return state;
}

}  // namespace dtfft::detail
