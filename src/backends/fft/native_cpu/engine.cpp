// The native CPU engine's rules.
#include "backends/fft/engine.hpp"

#include <fmt/format.h>

#include "backends/fft/host_rules.hpp"
#include "backends/fft/native_cpu/cost.hpp"
#include "backends/fft/native_cpu/in_place.hpp"
#include "backends/fft/native_cpu/program_stage.hpp"
#include "backends/fft/native_cpu/swept_stage.hpp"
#include "support/fail.hpp"

namespace dtfft::detail {
namespace {

/// The LineRules count in int, up to twice a line's length.
constexpr Index longest_native_line = (Index{1} << 30) - 2;

std::string why_too_long(const AxisFft& fft) {
  return fft.length <= longest_native_line
             ? ""
             : fmt::format("its {} points are more than the {} that a line may have", fft.length, longest_native_line);
}

class NativeCpuEngine final : public FftEngine {
 public:
  [[nodiscard]] Engine name() const override { return Engine::native; }
  [[nodiscard]] Device device() const override { return Device::cpu; }
  [[nodiscard]] EngineTraits traits() const override {
    return {.can_work_in_place = true,
            .has_stable_bits = true,
            .promises_same_bits = true,
            .takes_interleaved_fields = true};
  }

  [[nodiscard]] bool converts() const override { return true; }

  [[nodiscard]] std::string why_not(const EngineContext& /*context*/, const AxisFft& fft) const override {
    return why_too_long(fft);
  }

  [[nodiscard]] bool joins(const EngineContext& context, const AxisFfts& group, const AxisFft& next) const override {
    return joins_in_host_cache(context, group, next);
  }

  [[nodiscard]] bool fuses(const EngineContext& context, const StageSteps& steps) const override {
    return cpu::gains_by_fusing(steps, context.spectral);
  }

  [[nodiscard]] Order block_order(const StagePair& stages) const override {
    return host_block_order_for_caller(stages);
  }

  /// Any Stage can scale for nothing. Always doing so last keeps the bits the same.
  [[nodiscard]] int scaling_merit(const ScalingStage& stage) const override { return stage.is_last ? 20 : 10; }

  [[nodiscard]] bool runs_in_place(const EngineContext& /*context*/, const Stage& stage) const override {
    return cpu::sweeps_stay_in_place(stage);
  }

  [[nodiscard]] StageCost cost(const EngineContext& context, const Stage& stage) const override {
    return native_cpu_cost(context, stage);
  }

  [[nodiscard]] std::unique_ptr<BoundStage> bind(const Stage& stage, const StageResources& resources) const override {
    for (const AxisFft& fft : stage.ffts()) {
      if (const std::string reason = why_too_long(fft); !reason.empty()) {
        fail(ErrorCode::unsupported, "an axis cannot be transformed: {}. Use a build with FFTW.", reason);
      }
    }
    if (stage.pointwise() != nullptr) {
      return cpu::bind_program_stage(stage, resources.threads, resources.tables);
    }
    return cpu::bind_swept_stage(stage, resources.threads, resources.tables);
  }

  [[nodiscard]] std::vector<Component> libraries() const override { return {}; }
};

}  // namespace

const FftEngine& native_cpu_engine() {
  static const NativeCpuEngine engine;
  return engine;
}

}  // namespace dtfft::detail
