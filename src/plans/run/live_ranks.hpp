#pragma once

#include <map>
#include <string>

#include "plans/choose/planner.hpp"
#include "plans/run/trial.hpp"

namespace dtfft::detail {

/// What real ranks run on. Collective.
Platform platform_of(const Communicators& ranks);

/// The communicator must outlive the result.
Collectives collectives_of(const Communicator& ranks);

/// Answers the planner for real ranks.
class LiveRanks final : public PlanningRanks {
 public:
  LiveRanks(const Problem& problem, const Communicators& ranks, const Platform& platform)
      : problem_(problem), ranks_(ranks), trials_(problem, ranks, platform) {}

  /// Remembers that a back end has failed here.
  void rule_out(Backend backend, std::string reason) { failures_[backend] = std::move(reason); }
  [[nodiscard]] bool has_ruled_out(Backend backend) const { return failures_.contains(backend); }

  void together(const std::function<void()>& work) const override { ranks_.all.together(work); }
  [[nodiscard]] double largest(double value) const override { return ranks_.all.max(value); }
  [[nodiscard]] std::string first_nonempty(const std::string& text) const override {
    return ranks_.all.first_nonempty(text);
  }
  [[nodiscard]] std::string why_not_here(const Transport& transport, Index bytes) const override;
  [[nodiscard]] int room_for_trials(const std::vector<CostedChoices>& candidates) const override;
  [[nodiscard]] std::unique_ptr<Trial> prepare_trial(const Choices& choices) override {
    return trials_.prepare(choices);
  }

 private:
  const Problem& problem_;
  const Communicators& ranks_;
  PlanTrials trials_;
  std::map<Backend, std::string> failures_;
};

}  // namespace dtfft::detail
