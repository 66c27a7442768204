// cuFFT's rules: which axes share a call, and in which order their elements lie.
#include "backends/fft/engine.hpp"

#include "backends/fft/cufft/cost.hpp"
#include "backends/fft/cufft/library.hpp"
#include "backends/fft/cufft/lowering.hpp"

namespace dtfft::detail {
namespace {

class CufftEngine final : public FftEngine {
 public:
  [[nodiscard]] Engine name() const override { return Engine::cufft; }
  [[nodiscard]] Device device() const override { return Device::cuda; }
  [[nodiscard]] EngineTraits traits() const override { return {}; }

  /// One call cannot leave out the modes that an earlier axis dropped, or the padding of a later one.
  [[nodiscard]] bool joins(const EngineContext& context, const AxisFfts& group, const AxisFft& next) const override {
    const AxisFft& last = group.back();
    return context.fusion != Fusion::none && last.is_fourier() && next.is_fourier() && last.is_whole() &&
           next.padding == 0 && next.axis == last.axis + 1;
  }

  /// A callback, or the kernel that stores the modes anyway, can multiply them.
  [[nodiscard]] bool fuses(const EngineContext& /*context*/, const StageSteps& steps) const override {
    return steps.program()->is_product && steps.ffts_after().empty() && steps.ffts().front().forward();
  }

  /// With the strided axis slowest, every other axis joins cuFFT's one batch dimension. The blocks are then runs of
  /// what it reads or writes, and need no Copy on that side.
  [[nodiscard]] Order block_order(const StagePair& stages) const override {
    const bool sent_backward = !stages.first.empty() && !stages.first.front().forward() && stages.redistributes;
    return order_with_slowest(axes_of(sent_backward || stages.second.empty() ? stages.first : stages.second));
  }

  [[nodiscard]] InputLayout input_layout(const StageSteps& steps) const override {
    return {.inbox_order = order_with_slowest(axes_of(steps.ffts())), .is_one_array = true};
  }

  /// cuFFT cannot scale, so a Stage that has a kernel or a callback anyway should.
  [[nodiscard]] int scaling_merit(const ScalingStage& stage) const override {
    const auto needs_kernel = [](const AxisFft& fft) { return !fft.is_fourier() || !fft.is_whole(); };
    const bool computes = stage.steps.program() != nullptr || std::ranges::any_of(stage.steps.ffts(), needs_kernel);
    return (stage.packs ? 1 : 0) + (computes ? 2 : 0);
  }

  [[nodiscard]] bool runs_in_place(const EngineContext& context, const Stage& stage) const override {
    return cufft_runs_in_place(stage, context.fusion);
  }

  [[nodiscard]] std::vector<Stage> lower(const EngineContext& context, const Stage& stage,
                                         Schedule& schedule) const override {
    return lower_for_cufft(context, with_multiply(stage), schedule);
  }

  [[nodiscard]] std::vector<OfferedFusion> fusions() const override {
    return {{Fusion::strides}, {.fusion = Fusion::callbacks, .is_slow_to_plan = true}, {Fusion::none}};
  }

  [[nodiscard]] StageCost cost(const EngineContext& context, const Stage& stage) const override {
    return cufft_cost(context, stage);
  }

  void load_libraries(Precision /*precision*/) const override { load_cufft_library(); }

  [[nodiscard]] std::unique_ptr<BoundStage> bind(const Stage& stage, const StageResources& resources) const override {
    return bind_cufft_stage(stage, resources);
  }

  [[nodiscard]] std::vector<Component> libraries() const override { return gpu_libraries(); }
};

}  // namespace

const FftEngine& cufft_engine() {
  static const CufftEngine engine;
  return engine;
}

}  // namespace dtfft::detail
