#pragma once

#include <dtfft/report.hpp>
#include <dtfft/system.hpp>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "backends/fft/bound_stage.hpp"
#include "geometry/schedule.hpp"
#include "runtime/gpu/gpu_profile.hpp"
#include "runtime/mpi/communicators.hpp"
#include "tuning/decision.hpp"

namespace dtfft::detail {

/// What an engine may know of a plan. It is the same on all ranks, so that they all come to the same answers.
struct EngineContext {
  const Options& options;
  const GpuProfile& gpu;
  const std::vector<Engine>& failed;  ///< Those that `auto` has tried here in vain.
  Fusion fusion;
  Element spectral;
  Index elements_per_rank;   ///< Of the field with all its modes.
  int most_joined_axes = 3;  ///< Fewer leave a Stage an axis along which it can be sliced.
};

/// Two Stages in a row, as far as the order of the elements between them goes. One of them at least transforms.
struct StagePair {
  const AxisFfts& first;
  const AxisFfts& second;
  bool redistributes;  ///< Whether the data changes ranks between them.
};

/// A Stage that could apply the scale of `normalize`.
struct ScalingStage {
  const AxisFfts& ffts;
  bool multiplies;
  bool packs;    ///< Whether its blocks are gathered from, or scattered to, several ranks' buffers.
  bool is_last;  ///< Whether it has the operation's last transform.
};

/// What an engine may do with the caller's memory.
struct LoweringRules {
  bool input_is_disposable = false;
  bool output_gaps_are_padding = false;
};

/// What a Stage costs beyond reading its input and writing its output once.
struct StageCost {
  double flops = 0;
  double extra_passes = 0;
};

struct EngineTraits {
  bool convolves_in_one_stage = false;  ///< One Stage can go forward, multiply and come back.
  bool wants_dense_arrays = false;      ///< The blocks of a redistribution, the rank's own too, should form one array.
  bool mixes_real_lines = false;        ///< A real line takes up round-off from its neighbour, even a line of zeros.
  bool takes_any_order = false;         ///< The engine of the neighbouring Stage may choose the order between them.
  bool writes_over_input = false;       ///< A Stage that keeps its Box and its type is best run on one View.
  bool converts = false;  ///< A Stage that does more than copy can read and write an Operand that is stored as floats.
  bool has_stable_bits = false;     ///< A line's result depends on nothing else, so the axes should go in one order.
  bool promises_same_bits = false;  ///< They do so even if that takes a pass, or sends modes that are dropped.
};

/// Thrown on all ranks if an engine cannot bind a Stage. Unless it was pinned or is the last, the plan takes the next
/// one.
class EngineFailure : public Error {
 public:
  EngineFailure(Engine failed, const Error& cause) : Error(cause), engine(failed) {}

  Engine engine;
};

/// Who transforms lines: all that the planner may ask about it. Only bind() and share_planning() need its libraries.
class FftEngine {
 public:
  virtual ~FftEngine() = default;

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

  /// Whether one Stage should take all fields that lie in arrays of their own, rather than one field at a time.
  [[nodiscard]] virtual bool joins_fields(const EngineContext& /*context*/) const { return false; }

  /// Whether a Stage of these transforms would destroy its input.
  [[nodiscard]] virtual bool overwrites_input(const AxisFfts& /*ffts*/) const { return false; }

  /// The order of the elements that one Stage hands to the next.
  [[nodiscard]] virtual Order block_order(const StagePair& stages) const = 0;

  /// The order of an inbox that is one dense array. Without one, each sender's block is dense by itself.
  [[nodiscard]] virtual std::optional<Order> inbox_order(const AxisFfts& /*ffts*/) const { return std::nullopt; }

  /// The first Stage with the highest merit scales.
  [[nodiscard]] virtual int scaling_merit(const ScalingStage& /*stage*/) const { return 0; }

  /// Whether a Stage gives the right result also if its input and its output are one buffer.
  [[nodiscard]] virtual bool runs_in_place(const EngineContext& /*context*/, const Stage& /*stage*/) const {
    return false;
  }

  /// Splits a Stage into the Stages that it runs, with new Areas of `schedule` between them. Only the last of them may
  /// write to an inbox.
  [[nodiscard]] virtual std::vector<Stage> lower(const EngineContext& /*context*/, const Stage& stage,
                                                 const LoweringRules& /*rules*/, Schedule& /*schedule*/) const {
    return {stage};
  }

  /// One Stage in place of two that follow each other, if that is faster. It touches the same memory as they do.
  [[nodiscard]] virtual std::optional<Stage> merged(const EngineContext& /*context*/, const Stage& /*first*/,
                                                    const Stage& /*second*/) const {
    return std::nullopt;
  }

  // Choosing.

  /// The values of the `fusion` option that it tells apart, the plainest first.
  [[nodiscard]] virtual std::vector<Fusion> fusions() const { return {}; }
  [[nodiscard]] virtual bool is_slow_to_plan(Fusion /*fusion*/) const { return false; }

  [[nodiscard]] virtual StageCost cost(const EngineContext& context, const Stage& stage) const;

  /// The block optimizer's ranking of the kernels for a Stage, if it has one.
  [[nodiscard]] virtual std::vector<KernelCandidate> explain(const EngineContext& /*context*/,
                                                             const Stage& /*stage*/) const {
    return {};
  }

  // Running.

  /// Lets ranks share the work of binding a Schedule's Stages, before they are bound. Collective.
  virtual void share_planning(const Schedule& /*schedule*/, const Communicators& /*ranks*/,
                              const StageResources& /*resources*/) const {}

  [[nodiscard]] virtual std::unique_ptr<BoundStage> bind(const Stage& stage, const StageResources& resources) const = 0;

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

/// The engines of a device, the preferred one first. The last runs every Stage, also those that transform nothing.
std::vector<const FftEngine*> engines_of(Device device);

/// The operations that it takes to transform a Stage's data along `ffts`, and to multiply it `products` times.
double flops_of(const Stage& stage, const AxisFfts& ffts, int products);

}  // namespace dtfft::detail
