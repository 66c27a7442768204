#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "backends/exchange/transport.hpp"
#include "plans/choose/candidates.hpp"
#include "tuning/selector.hpp"

namespace dtfft::detail {

/// What the planner asks of the ranks that plan together. All calls are collective. The answers given here are those
/// for a machine on paper, whose rank 0 stands for all and can run every back end.
class PlanningRanks {
 public:
  virtual ~PlanningRanks() = default;

  /// Runs `work`. If it throws on any rank, it throws on all.
  virtual void together(const std::function<void()>& work) const { work(); }

  [[nodiscard]] virtual double largest(double value) const { return value; }
  [[nodiscard]] virtual std::string first_nonempty(const std::string& text) const { return text; }

  /// Why a back end cannot run on these ranks with a workspace of `bytes`, or an empty text.
  [[nodiscard]] virtual std::string why_not_here(const Transport& /*transport*/, Index /*bytes*/) const { return ""; }

  /// How many Trials of such candidates fit into memory at once. With 0, nothing is measured.
  [[nodiscard]] virtual int room_for_trials(const std::vector<CostedChoices>& /*candidates*/) const { return 0; }
  [[nodiscard]] virtual std::unique_ptr<Trial> prepare_trial(const Choices& /*choices*/) { return nullptr; }
};

/// The back ends that `auto` may take at an effort, the preferred one first.
std::vector<Backend> usable_backends(const Problem& problem, const Platform& platform, const PlanningRanks& ranks,
                                     Effort effort);

/// Makes the Choices that all ranks share, through the selector.
Choices make_choices(const Problem& problem, const Platform& platform, PlanningRanks& ranks, Selector& selector);

}  // namespace dtfft::detail
