#pragma once

#include <dtfft/system.hpp>
#include <string>
#include <vector>

#include "backends/stage_runner.hpp"
#include "runtime/mpi/communicators.hpp"
#include "tuning/decision.hpp"

namespace dtfft::detail {

/// Two Stages in a row, as far as the order of the elements between them goes. One of them at least transforms.
struct StagePair {
  const AxisFfts& first;
  const AxisFfts& second;
  bool redistributes;  ///< Whether the data changes ranks between them.

  /// The fastest axis of the caller's array on one side, if no Stage between here and there transforms it. The batch
  /// comes before it if the fields interleave there. Empty where the Layouts are the plan's own choice.
  std::vector<int> callers_axes{};
};

/// A value of the `fusion` option that an engine tells from the others.
struct OfferedFusion {
  Fusion fusion;
  bool is_slow_to_plan = false;
};

struct EngineTraits {
  bool takes_any_order = false;     ///< The engine of the neighbouring Stage may choose the order between them.
  bool writes_over_input = false;   ///< A Stage that keeps its points and its type, and makes no more fields than it
                                    ///< gets, is best run in place.
  bool can_work_in_place = false;   ///< A Stage of one whole axis may have the same Views on both sides.
  bool has_stable_bits = false;     ///< A line's result depends on nothing else, so the axes should go in one order.
  bool promises_same_bits = false;  ///< They do so even if that takes a pass, or sends modes that are dropped.
  bool takes_interleaved_fields = false;  ///< One Stage should take all fields that interleave.
};

/// Thrown on all ranks if an engine cannot bind a Stage. Unless it was pinned or is the last, the plan takes the next
/// one.
class EngineFailure : public Error {
 public:
  EngineFailure(Engine failed, const Error& cause) : Error(cause), engine(failed) {}

  Engine engine;
};

/// Who transforms lines: all that the planner may ask about it. Only bind() and share_planning() need its libraries.
class FftEngine : public StageRunner {
 public:
  [[nodiscard]] virtual Engine name() const = 0;
  [[nodiscard]] virtual Device device() const = 0;
  [[nodiscard]] virtual EngineTraits traits() const = 0;

  // From transforms to Stages.

  /// Why it cannot transform this axis, or an empty text.
  [[nodiscard]] virtual std::string why_not(const EngineContext& /*context*/, const AxisFft& /*fft*/) const {
    return "";
  }

  /// Whether `auto` should leave an axis that it can transform to a later engine.
  [[nodiscard]] virtual bool would_lose(const EngineContext& /*context*/, const AxisFft& /*fft*/) const {
    return false;
  }

  /// Whether the forward transform `next` can be done in the same Stage as `group`. Backward Stages mirror these.
  [[nodiscard]] virtual bool joins(const EngineContext& context, const AxisFfts& group, const AxisFft& next) const = 0;

  /// Whether one Stage can take some steps: a Pointwise one, with one of this engine's Stages before it, after it or
  /// both. If both, the second mirrors the first. The Pointwise step has only its Program so far.
  [[nodiscard]] virtual bool fuses(const EngineContext& context, const StageSteps& steps) const = 0;

  /// Whether one Stage should take all fields that lie in arrays of their own, rather than one field at a time.
  [[nodiscard]] virtual bool joins_fields(const EngineContext& /*context*/) const { return false; }

  /// The order of the elements that one Stage hands to the next.
  [[nodiscard]] virtual Order block_order(const StagePair& stages) const = 0;

  /// The plainest comes first.
  [[nodiscard]] virtual std::vector<OfferedFusion> fusions() const { return {}; }

  // Running.

  /// Lets ranks share the work of binding a Schedule's Stages, before they are bound. Collective.
  virtual void share_planning(const Schedule& /*schedule*/, const Communicators& /*ranks*/,
                              const StageResources& /*resources*/) const {}

  // Wisdom is what an engine's own planner has measured. A tuning file holds that of one engine.

  [[nodiscard]] virtual MergeWisdom wisdom_merger() const { return {}; }

  /// Returns a line for the log if the wisdom is of no use.
  [[nodiscard]] virtual std::string load_wisdom(const Selector& /*selector*/, Precision /*precision*/) const {
    return "";
  }

  virtual void store_wisdom(Selector& /*selector*/, Precision /*precision*/) const {}

  /// What it builds on.
  [[nodiscard]] virtual std::vector<Component> libraries() const = 0;
};

const FftEngine& cufft_engine();
const FftEngine& fftw_engine();
const FftEngine& native_cpu_engine();
const FftEngine& native_gpu_engine();

/// The engines of a device, the preferred one first. The last takes any axis that the others leave.
std::vector<const FftEngine*> engines_of(Device device);

const StageRunner& runner_of(const Stage& stage, Device device);

}  // namespace dtfft::detail
