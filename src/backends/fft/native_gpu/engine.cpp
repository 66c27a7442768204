// The native GPU engine's rules. Its kernels gather and scatter by themselves.
#include "backends/fft/engine.hpp"

#include <fmt/format.h>

#include <list>

#include "backends/fft/line_costs.hpp"
#include "backends/fft/native_gpu/binding.hpp"
#include "backends/fft/native_gpu/cost.hpp"
#include "backends/fft/native_gpu/lowering.hpp"
#include "geometry/interleaved_stage.hpp"
#include "kernels/fft/common/twiddles.hpp"
#include "kernels/fft/gpu/split_lines.hpp"
#include "kernels/optimizer/line_optimizer.hpp"
#include "kernels/optimizer/plane_optimizer.hpp"
#include "kernels/pointwise/program_size.hpp"

namespace dtfft::detail {
namespace {

/// The arguments of a launch hold the addresses of about so many fields.
constexpr Index most_joined_fields = 16;

/// A real transform takes the real and the imaginary parts of complex data as a line each.
int parts_of_a_line(const EngineContext& context, const AxisFft& fft) {
  return !fft.is_fourier() && context.spectral.complex ? 2 : 1;
}

/// For lines that are no longer than shared memory.
LineShape shape_of_lines(const EngineContext& context, const AxisFft& fft, int tiles) {
  return {line_kind(fft), static_cast<int>(fft.length), context.spectral.precision, parts_of_a_line(context, fft),
          tiles};
}

bool is_a_convolution(const AxisFft& fft) { return !has_factors_up_to(largest_prime_radix, complex_length(fft)); }

/// The shared memory that the lines of one element take, with the gaps between their runs.
double line_bytes(const EngineContext& context, const AxisFft& fft) {
  constexpr double with_gaps = 1.25;
  const double slots = static_cast<double>(complex_length(fft)) * (is_a_convolution(fft) ? 2 : 1) + 1;
  return with_gaps * parts_of_a_line(context, fft) * slots * Element{context.spectral.precision, true}.bytes();
}

constexpr int largest_prime_of_release_2 = 13;

/// The bytes in a row of the widest tile that one block holds.
double widest_row_bytes(const EngineContext& context, const AxisFft& fft) {
  return context.gpu.most_shared_bytes() / line_bytes(context, fft) * context.spectral.bytes();
}

/// Along y and z, a tile should be at least a sector wide.
bool is_too_long_for_a_tile(const EngineContext& context, const AxisFft& fft) {
  constexpr int sector_bytes = 32;
  return fft.axis > 0 && widest_row_bytes(context, fft) < sector_bytes;
}

bool takes_clusters(const EngineContext& context, const AxisFft& fft) {
  return !context.is_as_in_release_2 && has_a_cluster_kernel(shape_of_lines(context, fft, 1), context.gpu);
}

/// Whether a block has room for the tiles of a Program's fields. Along y and z, one that is narrower than two sectors
/// would lose more than a Stage of its own costs.
bool tiles_fit(const EngineContext& context, const StageSteps& steps) {
  const AxisFft& fft = steps.ffts().front();
  const int lines = fft.axis == 0 ? 1 : 64 / context.spectral.bytes();
  const double tile_bytes = line_bytes(context, fft) * lines + 2 * bank_row_bytes;
  const int tiles = tiles_in_block(line_method(steps), *steps.program());
  return tile_bytes * tiles <= context.gpu.most_shared_bytes() &&
         has_a_kernel(shape_of_lines(context, fft, tiles), context.gpu);
}

bool can_be_split(const AxisFft& fft) { return fft.is_fourier() && fft.is_whole() && shorter_factor(fft.length) > 1; }

class NativeGpuEngine final : public FftEngine {
 public:
  [[nodiscard]] Engine name() const override { return Engine::native; }
  [[nodiscard]] Device device() const override { return Device::cuda; }

  [[nodiscard]] EngineTraits traits() const override {
    return {.takes_any_order = true,
            .writes_over_input = true,
            .can_work_in_place = true,
            .has_stable_bits = true,
            .takes_interleaved_fields = true};
  }

  [[nodiscard]] bool converts() const override { return true; }

  [[nodiscard]] std::string why_not(const EngineContext& context, const AxisFft& fft) const override {
    if (line_bytes(context, fft) > context.gpu.most_shared_bytes()) {
      return fmt::format("a line of {} points does not fit the {} bytes of shared memory that a block has", fft.length,
                         context.gpu.most_shared_bytes());
    }
    if (!has_a_kernel(shape_of_lines(context, fft, 1), context.gpu)) {
      return no_kernel_fits(fft.length);
    }
    return "";
  }

  /// cuFFT's long convolutions take more passes than a narrow tile loses. Where doubles are slow, arithmetic and not
  /// memory is the limit.
  [[nodiscard]] bool would_lose(const EngineContext& context, const AxisFft& fft) const override {
    if (context.is_as_in_release_2 && !has_factors_up_to(largest_prime_of_release_2, fft.period())) {
      return true;
    }
    const bool slow_doubles = context.spectral.precision == Precision::float64 && context.gpu.single_to_double > 4;
    const bool is_too_narrow = is_too_long_for_a_tile(context, fft) && !can_be_split(fft) && !is_a_convolution(fft) &&
                               !takes_clusters(context, fft);
    return is_too_narrow || (slow_doubles && fft.is_fourier());
  }

  [[nodiscard]] bool joins(const EngineContext& /*context*/, const AxisFfts& /*group*/,
                           const AxisFft& /*next*/) const override {
    return false;
  }

  [[nodiscard]] bool fuses(const EngineContext& context, const StageSteps& steps) const override {
    const Program& program = *steps.program();
    const AxisFft& fft = steps.ffts().front();
    if (program.is_product && fft.forward() && steps.ffts().size() == 2) {
      return true;
    }
    // Bins need blocks that live long, and shared memory of their own.
    if (context.options.fusion == Fusion::none || bin_count(program) > 0 || !tiles_fit(context, steps)) {
      return false;
    }
    // Where the fields grow in number, fewer pass through memory if the next Stage makes them.
    const StageSteps head{Pointwise{steps.find<Pointwise>()->program}, fft.reversed()};
    return !steps.ffts_after().empty() || std::ssize(program.outputs) <= program.inputs || !tiles_fit(context, head);
  }

  /// That saves launches. In place it would take a pass more, and large fields gain more from the plane kernel.
  [[nodiscard]] bool joins_fields(const EngineContext& context) const override {
    return !context.options.in_place && context.options.batch <= most_joined_fields &&
           context.elements_per_rank * context.spectral.bytes() <= 4 * context.gpu.l2_bytes;
  }

  [[nodiscard]] Order block_order(const StagePair& stages) const override {
    const bool fields_interleave = !stages.callers_axes.empty() && stages.callers_axes[0] == batch_axis;
    return fields_interleave ? order_from({batch_axis}) : natural_order;
  }

  [[nodiscard]] InputLayout input_layout(const StageSteps& /*steps*/) const override {
    return {.inbox_order = natural_order};
  }

  /// Any Stage can scale for nothing. Always doing so last keeps the bits the same.
  [[nodiscard]] int scaling_merit(const ScalingStage& stage) const override { return stage.is_last ? 20 : 10; }

  [[nodiscard]] bool runs_in_place(const EngineContext& /*context*/, const Stage& stage) const override {
    return lines_stay_in_place(stage);
  }

  [[nodiscard]] std::vector<Stage> lower(const EngineContext& context, const Stage& stage,
                                         Schedule& schedule) const override {
    const AxisFft& fft = stage.ffts().front();
    const Addressing addressing = context.is_as_in_release_2 ? Addressing::lists : Addressing::lists_or_tables;
    if (stage.pointwise() != nullptr || !can_be_split(fft) || !is_too_long_for_a_tile(context, fft)) {
      return lower_for_line_kernel(stage, addressing, schedule);
    }
    return takes_clusters(context, fft) ? lower_for_clusters(stage, addressing, schedule)
                                        : lower_for_split_lines(stage, context.options.in_place, addressing, schedule);
  }

  [[nodiscard]] std::optional<Stage> merged(const EngineContext& context, const Stage& first,
                                            const Stage& second) const override {
    return context.options.fusion == Fusion::none ? std::nullopt : merged_for_plane_kernel(first, second, context.gpu);
  }

  [[nodiscard]] StageCost cost(const EngineContext& context, const Stage& stage) const override {
    return native_gpu_cost(context, stage);
  }

  [[nodiscard]] std::vector<KernelCandidate> explain(const EngineContext& context, const Stage& stage) const override {
    return takes_planes(stage) ? explain_plane_kernels(PlaneList::of(stage).value(), context.gpu)
                               : explain_line_kernels(line_passes(stage).front(), context.gpu);
  }

  void share_planning(const Schedule& schedule, const Communicators& ranks,
                      const StageResources& resources) const override {
    std::vector<const Stage*> stages;
    std::list<Stage> batches;
    for (const Stage& stage : schedule.stages) {
      if (stage.engine != name() && stage.pointwise() == nullptr) {
        continue;
      }
      stages.push_back(&stage);
      if (std::optional<InterleavedStage> interleaved = InterleavedStage::of(stage, schedule)) {
        stages.push_back(&batches.emplace_back(std::move(interleaved->batch)));
      }
    }
    compile_line_kernels(stages, ranks, resources);
  }

  [[nodiscard]] std::unique_ptr<BoundStage> bind(const Stage& stage, const StageResources& resources) const override {
    return bind_line_kernel(stage, resources);
  }

  [[nodiscard]] std::vector<Component> libraries() const override { return {}; }
};

}  // namespace

const FftEngine& native_gpu_engine() {
  static const NativeGpuEngine engine;
  return engine;
}

}  // namespace dtfft::detail
