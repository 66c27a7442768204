#pragma once

#include <memory>

#include "plans/run/bound_plan.hpp"
#include "tuning/decision.hpp"

namespace dtfft::detail {

/// Makes whole plans ready for measurement. Trials whose Layouts are the same share their scratch fields, of
/// which there are three: the input, its spectrum, and what backward makes of that.
///
/// A Trial fails on all ranks if an operation fails on one, or is still waiting after 30 s, plus 50 ms for each rank,
/// plus a thousand times its predicted time. If its work on a GPU cannot be ended then, it throws GpuIsStuck.
class PlanTrials {
 public:
  PlanTrials(const Problem& problem, const Communicators& ranks, const Platform& platform);
  PlanTrials(const PlanTrials&) = delete;
  PlanTrials& operator=(const PlanTrials&) = delete;
  ~PlanTrials();

  /// The bytes of the scratch fields of one Trial, on this rank.
  [[nodiscard]] Index field_bytes(const Choices& choices) const;

  /// Collective.
  std::unique_ptr<Trial> prepare(const Choices& choices);

  struct State;

 private:
  std::unique_ptr<State> state_;
};

}  // namespace dtfft::detail
