#include "backends/fft/native_gpu/binding.hpp"

#include <fmt/format.h>

#include "backends/device/gpu_binding.hpp"
#include "backends/fft/native_gpu/lowering.hpp"
#include "kernels/compile/compiler.hpp"
#include "kernels/compile/embedded_sources.hpp"
#include "kernels/compile/shared_compiling.hpp"
#include "kernels/fft/gpu/line_scratch.hpp"
#include "kernels/fft/gpu/plane_kernel.hpp"
#include "kernels/optimizer/line_optimizer.hpp"
#include "kernels/optimizer/plane_optimizer.hpp"
#include "kernels/pointwise/point_list.hpp"
#include "kernels/pointwise/program_source.hpp"
#include "runtime/hooks.hpp"
#include "support/fail.hpp"
#include "support/names.hpp"
#include "tuning/selector.hpp"

namespace dtfft::detail {
namespace {

template <class LineOrPlaneKernel>
class BoundKernels final : public BoundStage {
 public:
  void add(LineOrPlaneKernel kernel) {
    method_.append(kernels_.empty() ? "" : ", then ").append(to_text(kernel.choice()));
    kernels_.push_back(std::move(kernel));
  }

  void run(const RunContext& context) override {
    for (LineOrPlaneKernel& kernel : kernels_) {
      kernel.run(context.areas, {context.numbers, context.totals}, context.stream);
    }
  }

  [[nodiscard]] std::string method() const override { return method_; }

 private:
  std::vector<LineOrPlaneKernel> kernels_;
  std::string method_;
};

class LineTrial final : public Trial {
 public:
  LineTrial(const LineScratch& scratch, LineKernel kernel) : scratch_(scratch), kernel_(std::move(kernel)) {}

  bool verify() override { return scratch_.verify(kernel_); }
  double time() override { return scratch_.time(kernel_); }

 private:
  const LineScratch& scratch_;
  LineKernel kernel_;
};

TuningKey key_of(const Stage& stage, const LineList& list, const GpuProfile& gpu) {
  const auto access = [](const LineSide& side) {
    return fmt::format("{}{}", side.points_are_nearest ? "points" : "lines", side.table ? " in a table" : "");
  };
  const std::string fields = list.alternating_lines > 1 ? fmt::format(" of {} fields", list.alternating_lines) : "";
  std::string source;
  for (const char* file : {"butterflies.cuh", "line_rules.cuh", "intrinsics.cuh", "line_blocks.cuh", "global_line.cuh",
                           "shared_line.cuh", "core_fft.cuh", "prime_butterfly.cuh", "mirrored_fft.cuh", "tile.cuh"}) {
    source += source_hash(file);
  }
  if (list.program) {
    for (const char* file : {"program.cuh", "program_line.cuh", "fused_tile.cuh", "turn_tile.cuh"}) {
      source += source_hash(file);
    }
  }
  TuningKey key{"fft kernel",
                fmt::format("sm_{}", gpu.capability),
                {{"stage", stage.name},
                 {"length", std::to_string(list.length)},
                 {"element", std::to_string(stage.input.element.bytes())},
                 {"precision", name_of(list.precision)},
                 {"access", fmt::format("{} to {}", access(list.input), access(list.output)) + fields}},
                {list.lines()},
                hash_text(source)};
  if (list.program) {
    key.exact.emplace("program", hash_text(program_source(list.program->placed)));
  }
  return key;
}

/// Only a measurement may choose other radices than the default ones.
std::vector<RankedLineKernel> candidates_for(const LineList& list, const StageResources& resources) {
  const GpuProfile gpu = cuda().profile();
  return resources.options.effort == Effort::estimate ? rank_default_line_kernels(list, gpu)
                                                      : rank_line_kernels(list, gpu);
}

LineChoice select_line_kernel(const Stage& stage, const LineList& list, const Compiler& compiler,
                              const StageResources& resources) {
  const GpuProfile gpu = cuda().profile();
  const std::vector<RankedLineKernel> ranking = candidates_for(list, resources);
  Decision decision;
  decision.key = key_of(stage, list, gpu);
  decision.subject = "kernel for " + stage.name;
  for (const RankedLineKernel& ranked : ranking) {
    decision.candidates.push_back({to_text(ranked.choice), ranked.score, 0});
  }
  decision.cannot_run = [&](const std::string& value) {
    const std::optional<LineChoice> choice = parse_line_choice(value);
    if (!choice) {
      refuse("it is not a value that this version knows.");
    }
    return why_not(list, *choice, gpu);
  };

  std::optional<LineScratch> scratch;  // All Trials share it, and a decision that measures nothing never makes it.
  const bool converts = stage.input.as_floats || stage.output.as_floats;  // The scratch memory has one precision.
  if (!converts && LineScratch::bytes_for(list) <= resources.scratch_limit) {
    decision.prepare = [&](const std::string& value) {
      if (!scratch) {
        scratch.emplace(list, ranking.front().choice, compiler);
      }
      SharedTables own;
      return std::make_unique<LineTrial>(*scratch,
                                         LineKernel(scratch->list(), parse_line_choice(value).value(), compiler, own));
    };
  }
  return parse_line_choice(resources.selector.select(decision)).value();
}

PlaneChoice best_plane_kernel(const PlaneList& list) {
  const std::vector<RankedPlaneKernel> ranked = rank_plane_kernels(list, cuda().profile());
  if (ranked.empty()) {  // The plan was made for the oldest of the ranks' GPUs.
    fail(ErrorCode::unsupported, "no kernel for planes of {}x{} points fits this GPU. Use fusion=none.",
         list.axes[0].length, list.axes[1].length);
  }
  return ranked.front().choice;
}

/// The kernels that binding a Stage will probably ask for.
std::vector<std::string> likely_sources(const Stage& stage, const StageResources& resources) {
  std::vector<std::string> sources;
  if (stage.ffts().empty()) {
    const std::vector<PointList> lists = PointList::of(stage).value();
    std::ranges::transform(lists, std::back_inserter(sources), &PointList::source);
    return sources;
  }
  if (takes_planes(stage)) {
    const PlaneList list = PlaneList::of(stage).value();
    return {plane_source(list, best_plane_kernel(list))};
  }
  const std::size_t likely = resources.options.effort == Effort::estimate ? 1 : 5;
  for (const LineList& list : line_passes(stage)) {
    const std::vector<RankedLineKernel> ranking = candidates_for(list, resources);
    for (std::size_t i = 0; i < std::min(likely, ranking.size()); ++i) {
      sources.push_back(line_source(list, ranking[i].choice));
    }
  }
  return sources;
}

}  // namespace

void compile_line_kernels(std::span<const Stage* const> stages, const Communicators& ranks,
                          const StageResources& resources) {
  std::vector<std::string> sources;
  std::optional<Compiler> compiler;
  ranks.all.together([&] {
    compiler = without_contraction(compiler_for(resources));
    for (const Stage* stage : stages) {
      std::ranges::move(likely_sources(*stage, resources), std::back_inserter(sources));
    }
  });
  compile_on_node(compiler.value(), sources, ranks.node);
}

std::unique_ptr<BoundStage> bind_line_kernel(const Stage& stage, const StageResources& resources) {
  fault_point("choosing a line kernel", ErrorCode::gpu);
  const Compiler compiler = compiler_for(resources);
  if (takes_planes(stage)) {
    const PlaneList list = PlaneList::of(stage).value();
    auto bound = std::make_unique<BoundKernels<PlaneKernel>>();
    bound->add({list, best_plane_kernel(list), compiler, resources.tables});
    return bound;
  }
  auto bound = std::make_unique<BoundKernels<LineKernel>>();
  for (const LineList& list : line_passes(stage)) {
    bound->add({list, select_line_kernel(stage, list, compiler, resources), compiler, resources.tables});
  }
  return bound;
}

}  // namespace dtfft::detail
