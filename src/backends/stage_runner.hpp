#pragma once

#include <cstdint>
#include <dtfft/report.hpp>
#include <memory>
#include <optional>
#include <vector>

#include "backends/bound_stage.hpp"
#include "geometry/schedule.hpp"
#include "runtime/gpu/gpu_profile.hpp"

namespace dtfft::detail {

/// How closely the cost of a Stage is worked out.
enum class CostDetail : std::uint8_t {
  sizes,    ///< As if all lengths were equally good. Grids are ranked so, and a change moves programs' default layouts.
  lengths,  ///< With the factors of the lengths, and the alignment of the rows.
  kernels,  ///< With the kernels that will run as well, which can take milliseconds to find.
};

/// What an engine may know of a plan. It is the same on all ranks, so that they all come to the same answers.
struct EngineContext {
  const Options& options;
  const GpuProfile& gpu;
  const std::vector<Engine>& failed;  ///< Those that `auto` has tried here in vain.
  Fusion fusion;
  Element spectral;
  Index elements_per_rank;   ///< Of the field with all its modes.
  int most_joined_axes = 3;  ///< Fewer leave a Stage an axis along which it can be sliced.
  CostDetail detail = CostDetail::sizes;
  bool is_as_in_release_2 = false;  ///< See Choices.
};

/// A Stage that could apply the scale of `normalize`.
struct ScalingStage {
  const StageSteps& steps;
  bool packs;    ///< Whether its blocks are gathered from, or scattered to, several ranks' buffers.
  bool is_last;  ///< Whether it has the operation's last transform.
};

/// How a Stage wants the blocks of a Redistribution laid out. By default, each is dense by itself.
struct InputLayout {
  std::optional<Order> inbox_order{};  ///< If set, an Inbox that gets all blocks is one dense array in this order.
  bool is_one_array = false;           ///< The rank's own block lies among those that messages bring.
};

/// What a Stage costs beyond reading its input and writing its output once.
struct StageCost {
  double flops = 0;
  double extra_passes = 0;
  double own_fields = 0;  ///< The most memory that its library takes for itself.
};

/// Who runs a Stage: an FftEngine if it transforms, and otherwise the device. Only bind() needs any library.
class StageRunner {
 public:
  virtual ~StageRunner() = default;

  /// Whether a Stage with steps can read and write an Operand that is stored as floats. Any Copy can.
  [[nodiscard]] virtual bool converts() const { return false; }

  [[nodiscard]] virtual InputLayout input_layout(const StageSteps& /*steps*/) const { return {}; }

  /// The first Stage with the highest merit scales.
  [[nodiscard]] virtual int scaling_merit(const ScalingStage& /*stage*/) const { return 0; }

  /// Whether a Stage gives the right result also if its input and its output are one buffer.
  [[nodiscard]] virtual bool runs_in_place(const EngineContext& /*context*/, const Stage& /*stage*/) const {
    return false;
  }

  /// Splits a Stage into those that are run, with new Areas of `schedule` between them. Those of them that transform
  /// nothing go to the device as they are. Only the last may write to an Inbox.
  [[nodiscard]] virtual std::vector<Stage> lower(const EngineContext& /*context*/, const Stage& stage,
                                                 Schedule& /*schedule*/) const {
    return {stage};
  }

  /// One Stage in place of two that follow each other, if that is faster. It touches the same memory as they do.
  [[nodiscard]] virtual std::optional<Stage> merged(const EngineContext& /*context*/, const Stage& /*first*/,
                                                    const Stage& /*second*/) const {
    return std::nullopt;
  }

  [[nodiscard]] virtual StageCost cost(const EngineContext& context, const Stage& stage) const;

  /// The block optimizer's ranking of the kernels for a Stage, if it has one.
  [[nodiscard]] virtual std::vector<KernelCandidate> explain(const EngineContext& /*context*/,
                                                             const Stage& /*stage*/) const {
    return {};
  }

  /// Loads what bind() needs on this rank. Throws if that is missing or too old.
  virtual void load_libraries(Precision /*precision*/) const {}

  [[nodiscard]] virtual std::unique_ptr<BoundStage> bind(const Stage& stage, const StageResources& resources) const = 0;
};

/// Binds a Stage of a Schedule. If its fields may interleave, it is bound for that too, and each run takes the form
/// that fits the addresses.
std::unique_ptr<BoundStage> bind_stage(const StageRunner& runner, const Stage& stage, const Schedule& schedule,
                                       const StageResources& resources);

/// Runs the Stages that transform nothing: Copies and pointwise steps.
const StageRunner& device_runner(Device device);

/// The operations that it takes to transform a Stage's data along `ffts`, and for `products` pointwise steps.
double flops_of(const Stage& stage, const AxisFfts& ffts, int products);

}  // namespace dtfft::detail
