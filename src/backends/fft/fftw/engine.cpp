// FFTW's rules: which axes share a pass, in which order their elements lie, and how its wisdom travels.
#include "backends/fft/engine.hpp"

#include "backends/fft/fftw/blocked_stage.hpp"
#include "backends/fft/fftw/lines.hpp"
#include "backends/fft/fftw/wisdom.hpp"
#include "backends/fft/host_rules.hpp"
#include "tuning/selector.hpp"

namespace dtfft::detail {
namespace {

class FftwEngine final : public FftEngine {
 public:
  [[nodiscard]] Engine name() const override { return Engine::fftw; }
  [[nodiscard]] Device device() const override { return Device::cpu; }
  [[nodiscard]] EngineTraits traits() const override { return {}; }
  [[nodiscard]] bool converts() const override { return true; }

  [[nodiscard]] std::string why_not(const EngineContext& /*context*/, const AxisFft& /*fft*/) const override {
    return is_built_with_fftw() ? "" : "this build of dtfft has no FFTW";
  }

  /// Its bits differ from run to run, so it is only for what the native engine cannot do.
  [[nodiscard]] bool would_lose(const EngineContext& context, const AxisFft& fft) const override {
    return native_cpu_engine().why_not(context, fft).empty();
  }

  [[nodiscard]] bool joins(const EngineContext& context, const AxisFfts& group, const AxisFft& next) const override {
    return joins_in_host_cache(context, group, next);
  }

  /// A block can go forward, be multiplied and come back while it is in cache.
  [[nodiscard]] bool fuses(const EngineContext& /*context*/, const StageSteps& steps) const override {
    return steps.program()->is_product && steps.ffts().front().forward() && !steps.ffts().back().forward();
  }

  [[nodiscard]] std::vector<Stage> lower(const EngineContext& /*context*/, const Stage& stage,
                                         Schedule& /*schedule*/) const override {
    return {with_multiply(stage)};
  }

  /// FFTW is fastest from strided to contiguous lines, and in this order neither Stage has to transpose.
  [[nodiscard]] Order block_order(const StagePair& stages) const override { return host_block_order(stages); }

  /// FFTW's measurements are noisy, and the rank with the worst plan holds up all. So one rank of a node measures, and
  /// the others find its plans in their wisdom.
  void share_planning(const Schedule& schedule, const Communicators& ranks,
                      const StageResources& resources) const override {
    std::vector<const Stage*> measured;
    for (const Stage& stage : schedule.stages) {
      if (stage.engine == name() && fftw_effort(stage, resources.options.effort.value()) != Effort::estimate) {
        measured.push_back(&stage);
      }
    }
    if (!ranks.all.any(ranks.node.size() > 1 && !measured.empty())) {
      return;
    }
    const Precision precision = schedule.areas.front().element.precision;
    std::string wisdom;
    ranks.all.together([&] {
      if (ranks.node.rank() == 0) {
        for (const Stage* stage : measured) {
          static_cast<void>(bind(*stage, resources));
        }
        wisdom = export_wisdom(precision);
      }
    });
    import_wisdom(precision, ranks.node.broadcast(wisdom));
  }

  void load_libraries(Precision precision) const override { load_fftw(precision); }

  [[nodiscard]] std::unique_ptr<BoundStage> bind(const Stage& stage, const StageResources& resources) const override {
    return bind_blocked_stage(stage, resources);
  }

  [[nodiscard]] MergeWisdom wisdom_merger() const override { return merge_fftw_wisdom; }

  [[nodiscard]] std::string load_wisdom(const Selector& selector, Precision precision) const override {
    return import_wisdom(precision, selector.wisdom(precision))
               ? ""
               : "FFTW measures again, since the tuning file's wisdom is of another FFTW, or only one of the two "
                 "programs called fftw_init_threads.";
  }

  void store_wisdom(Selector& selector, Precision precision) const override {
    selector.keep_wisdom(precision, export_wisdom(precision));
  }

  [[nodiscard]] std::vector<Component> libraries() const override { return {fftw_library()}; }
};

}  // namespace

const FftEngine& fftw_engine() {
  static const FftwEngine engine;
  return engine;
}

}  // namespace dtfft::detail
