#include "plans/schedule/route/global_stages.hpp"

#include "support/names.hpp"

namespace dtfft::detail {
namespace {

/// Null for `auto`, and for an engine of the other device.
const FftEngine* pinned_engine(const EngineContext& context) {
  const std::vector<const FftEngine*> engines = engines_of(context.options.device);
  const auto found = std::ranges::find(engines, context.options.engine.value(), &FftEngine::name);
  return found == engines.end() ? nullptr : *found;
}

/// On a Px1 grid the route transforms z before y, since z is whole from the start. Where z can wait for y, it does, so
/// that the bits are those of any other grid. That would send its dropped modes, which `auto` does only for an
/// engine that promises those bits. With any engine, z waits if its padding would make the exchange larger.
GlobalStages in_axis_order(GlobalStages route, const EngineContext& context) {
  for (std::size_t i = 0; i + 1 < route.size(); ++i) {
    GlobalStage& next = route[i + 1];
    if (route[i].ffts().empty() || next.ffts().empty()) {
      continue;
    }
    const AxisFft fft = route[i].ffts().back();
    const bool can_wait = fft.axis > next.ffts().back().axis && next.before.holds_whole(fft.axis, fft.slots);
    const EngineTraits traits = engine_for(context, fft).traits();
    const bool is_free = route[i].ffts().size() > 1 && !fft.drops();
    const bool is_promised = traits.promises_same_bits || pinned_engine(context) != nullptr;
    if (can_wait && (fft.slots > fft.points() || (traits.has_stable_bits && (is_free || is_promised)))) {
      route[i].steps.remove_last();
      route[i].after = route[i].after.resized(fft.axis, fft.points());
      next.before = next.before.resized(fft.axis, fft.points());
      next.steps.append(fft);
    }
  }
  return route;
}

GlobalStages transpose_stages(const Spaces& spaces, Operation operation) {
  GlobalStages stages{spaces.at(operation.from), spaces.at(operation.to)};
  if (!stages[0].sends_to(stages[1])) {
    stages.pop_back();
  }
  return stages;
}

}  // namespace

EngineContext engine_context(const Problem& problem, const Platform& platform, Fusion fusion) {
  return {.options = problem.options,
          .gpu = platform.gpu,
          .failed = platform.failed_engines,
          .fusion = fusion,
          .spectral = problem.element(Space::spectral),
          .elements_per_rank = product(problem.extents(Space::x_pencil)) / problem.ranks};
}

const FftEngine& engine_for(const EngineContext& context, const AxisFft& fft) {
  if (const FftEngine* const pinned = pinned_engine(context)) {
    if (const std::string reason = pinned->why_not(context, fft); !reason.empty()) {
      fail(ErrorCode::unsupported, "engine={} cannot transform {}: {}. Use engine=auto.", name_of(pinned->name()),
           axis_names[fft.axis], reason);
    }
    return *pinned;
  }
  const std::vector<const FftEngine*> engines = engines_of(context.options.device);
  const FftEngine* slower = nullptr;
  for (const FftEngine* engine : engines) {
    if (std::ranges::count(context.failed, engine->name()) == 0 && engine->why_not(context, fft).empty()) {
      if (!engine->would_lose(context, fft)) {
        return *engine;
      }
      slower = engine;
    }
  }
  return slower != nullptr ? *slower : *engines.back();
}

std::vector<const FftEngine*> engines_in_use(const Problem& problem, const Platform& platform) {
  const EngineContext context = engine_context(problem, platform, Fusion::automatic);
  std::vector<const FftEngine*> engines = engines_of(problem.options.device);
  std::erase_if(engines, [&](const FftEngine* engine) {
    return std::ranges::none_of(problem.ffts, [&](const AxisFft& fft) { return &engine_for(context, fft) == engine; });
  });
  return engines;
}

const StageRunner& runner_of(const GlobalStage& stage, Device device) {
  return stage.engine != nullptr ? *stage.engine : device_runner(device);
}

GlobalStages forward_stages(const Spaces& spaces, const EngineContext& context) {
  GlobalStages stages;
  for (const GlobalStage& stop : in_axis_order(spaces.route(), context)) {
    stages.push_back(GlobalStage::idle(stop.before, stop.pencil));
    for (const AxisFft& fft : stop.ffts()) {
      const FftEngine& engine = engine_for(context, fft);
      const GlobalStage& last = stages.back();
      // A split slot is added up after its Stage. Its bits would differ if that had gone on to another axis.
      const bool must_end =
          engine.traits().promises_same_bits && std::ranges::any_of(last.ffts(), &AxisFft::splits_nyquist);
      const bool has_room = std::ssize(last.ffts()) < context.most_joined_axes && !must_end;
      if (!last.ffts().empty() && (last.engine != &engine || !has_room || !engine.joins(context, last.ffts(), fft))) {
        stages.push_back(GlobalStage::idle(last.after, stop.pencil));
      }
      stages.back().engine = &engine;
      stages.back().append(fft);
    }
  }
  return stages;
}

GlobalStages mirrored(const GlobalStages& stages) {
  GlobalStages back;
  for (auto stage = stages.rbegin(); stage != stages.rend(); ++stage) {
    back.push_back({.before = stage->after, .after = stage->after, .pencil = stage->pencil, .engine = stage->engine});
    for (auto fft = stage->ffts().rbegin(); fft != stage->ffts().rend(); ++fft) {
      back.back().append(fft->reversed());
    }
  }
  return back;
}

GlobalStages with_converting_copies(const GlobalStages& stages, const Problem& problem) {
  if (!problem.narrows()) {
    return stages;
  }
  GlobalStages all;
  for (std::size_t i = 0; i < stages.size(); ++i) {
    const GlobalStage& stage = stages[i];
    const bool converts = stage.only_copies() || runner_of(stage, problem.options.device).converts();
    if (!converts && i > 0 && stages[i - 1].sends_to(stage)) {
      all.push_back(GlobalStage::idle(stage.before, stage.pencil));
    }
    all.push_back(stage);
    if (!converts && i + 1 < stages.size() && stage.sends_to(stages[i + 1])) {
      all.push_back(GlobalStage::idle(stage.after, stage.pencil));
    }
  }
  return all;
}

GlobalStages global_stages(const Problem& problem, const Spaces& spaces, const EngineContext& context,
                           Operation operation) {
  if (operation.type == Operation::Type::transpose) {
    return transpose_stages(spaces, operation);
  }
  GlobalStages stages = forward_stages(spaces, context);
  if (operation == Operation::backward()) {
    stages = mirrored(stages);
    stages.front().ignores_zero_slots = true;
  }
  return with_converting_copies(stages, problem);
}

Order block_order(const GlobalStage& from, const GlobalStage& to, const std::vector<int>& callers_axes) {
  if (from.ffts().empty() && to.ffts().empty()) {
    return order_from({std::max(from.pencil, 0)});  // Packing keeps the rows, and unpacking permutes.
  }
  const bool redistributes = from.sends_to(to);
  if (to.ffts().empty() || (!from.ffts().empty() && to.engine->traits().takes_any_order)) {
    return from.engine->block_order(
        {.first = from.ffts(), .second = {}, .redistributes = redistributes, .callers_axes = callers_axes});
  }
  return to.engine->block_order(
      {.first = from.ffts(), .second = to.ffts(), .redistributes = redistributes, .callers_axes = callers_axes});
}

}  // namespace dtfft::detail
