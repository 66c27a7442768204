#include "backends/device/host_copies.hpp"
#include "backends/device/runners.hpp"
#include "backends/fft/native_cpu/cost.hpp"
#include "backends/fft/native_cpu/program_stage.hpp"

namespace dtfft::detail {
namespace {

/// Pointwise steps run on tiles, so that their bits do not depend on whether they share a Stage with a transform.
class HostRunner final : public StageRunner {
 public:
  [[nodiscard]] bool converts() const override { return true; }

  /// A pointwise step can scale for nothing.
  [[nodiscard]] int scaling_merit(const ScalingStage& /*stage*/) const override { return 10; }

  [[nodiscard]] StageCost cost(const EngineContext& context, const Stage& stage) const override {
    return stage.is_copy() ? StageCost{} : native_cpu_cost(context, stage);
  }

  [[nodiscard]] std::unique_ptr<BoundStage> bind(const Stage& stage, const StageResources& resources) const override {
    return stage.is_copy() ? bind_host_copies(stage, resources.threads)
                           : cpu::bind_program_stage(stage, resources.threads, resources.tables);
  }
};

}  // namespace

const StageRunner& host_runner() {
  static const HostRunner runner;
  return runner;
}

}  // namespace dtfft::detail
