#include "backends/device/gpu_binding.hpp"
#include "backends/device/gpu_lowering.hpp"
#include "backends/device/runners.hpp"
#include "kernels/optimizer/kernel_report.hpp"

namespace dtfft::detail {
namespace {

class GpuRunner final : public StageRunner {
 public:
  /// The point kernel is the faster the fewer Views it has.
  [[nodiscard]] InputLayout input_layout(const StageSteps& /*steps*/) const override {
    return {.inbox_order = natural_order, .is_one_array = true};
  }

  /// A pointwise kernel can scale for nothing.
  [[nodiscard]] int scaling_merit(const ScalingStage& stage) const override { return stage.packs ? 3 : 2; }

  [[nodiscard]] std::vector<Stage> lower(const EngineContext& /*context*/, const Stage& stage,
                                         Schedule& schedule) const override {
    return stage.is_copy() ? std::vector{stage} : lower_pointwise(stage, schedule);
  }

  [[nodiscard]] std::vector<KernelCandidate> explain(const EngineContext& context, const Stage& stage) const override {
    if (!stage.is_copy()) {
      return {};
    }
    return explain_kernels(copies_of(stage).copies, stage.output.stored(), context.gpu, context.options.kernel.value());
  }

  void load_libraries(Precision /*precision*/) const override { load_compiler(); }

  [[nodiscard]] std::unique_ptr<BoundStage> bind(const Stage& stage, const StageResources& resources) const override {
    return bind_on_gpu(stage, resources);
  }
};

}  // namespace

const StageRunner& gpu_runner() {
  static const GpuRunner runner;
  return runner;
}

}  // namespace dtfft::detail
