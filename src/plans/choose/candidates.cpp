#include "plans/choose/candidates.hpp"

#include "plans/choose/cost.hpp"
#include "plans/problem/option_text.hpp"
#include "plans/schedule/memory/affordable_schedule.hpp"
#include "plans/schedule/route/global_stages.hpp"
#include "support/names.hpp"

namespace dtfft::detail {
namespace {

/// Bytes per rank from which a saved pass is worth a long time of planning.
constexpr Index large_field_bytes = Index{32} << 20;

/// Grids of up to so many peers are ranked as in release 2, so that default layouts do not change. That release served
/// more peers so badly that such grids are ranked by what they really cost.
constexpr int most_peers_of_release_2 = 192;

bool is_slow_to_plan(const Problem& problem, Fusion fusion) {
  for (const FftEngine* engine : engines_of(problem.options.device)) {
    for (const OfferedFusion& offered : engine->fusions()) {
      if (offered.fusion == fusion) {
        return offered.is_slow_to_plan;
      }
    }
  }
  return false;
}

/// The pin, or else the values that the engines of this plan tell apart.
std::vector<Fusion> possible_fusions(const Problem& problem, const Platform& platform) {
  if (problem.options.fusion != Fusion::automatic) {
    return {problem.options.fusion.value()};
  }
  std::vector<Fusion> fusions;
  for (const FftEngine* engine : engines_in_use(problem, platform)) {
    for (const OfferedFusion& offered : engine->fusions()) {
      fusions.push_back(offered.fusion);
    }
  }
  return fusions.empty() ? std::vector{Fusion::automatic} : fusions;
}

}  // namespace

Choices pinned_choices(const Problem& problem) {
  const Options& options = problem.options;
  return {.grid = options.grid == Grid{} ? possible_grids(problem).front() : options.grid.value(),
          .backend = options.backend.value(),
          .chunks = std::max(options.chunks.value(), 1),
          .fusion = options.fusion.value(),
          .graph = problem.on_gpu() && options.graph == Graph::on};
}

CostedChoices cost_of(const Problem& problem, const Choices& choices, const Platform& platform) {
  const Spaces spaces(problem, choices.grid, platform.ranks.rank);
  CostedChoices costed{choices};
  Choices plain = choices;
  plain.follows_layouts = false;
  plain.is_as_in_release_2 = std::max(choices.grid.p, choices.grid.q) <= most_peers_of_release_2;
  for (const Operation operation : {Operation::forward(), Operation::backward()}) {
    const Schedule schedule = make_affordable_schedule(problem, spaces, plain, platform, operation);
    const Report report = assess(schedule, problem, choices, platform, CostDetail::sizes);
    costed.seconds += report.predicted_seconds / 2;
    costed.backend_bytes = std::max(costed.backend_bytes, report.backend_bytes);
    costed.workspace_bytes = std::max(costed.workspace_bytes, schedule.workspace_bytes);
  }
  return costed;
}

std::vector<Choices> exchange_candidates(const Problem& problem, const Choices& base,
                                         const std::vector<Backend>& backends, const std::vector<int>& chunks) {
  const Options& options = problem.options;
  std::vector<Choices> candidates;
  for (const int parts : options.chunks == 0 ? chunks : std::vector{options.chunks.value()}) {
    for (const Backend backend :
         options.backend == Backend::automatic ? backends : std::vector{options.backend.value()}) {
      for (const Grid grid : options.grid == Grid{} ? possible_grids(problem) : std::vector{options.grid.value()}) {
        candidates.push_back({grid, backend, parts, base.fusion, base.graph});
      }
    }
  }
  return candidates;
}

std::vector<Choices> fusion_candidates(const Problem& problem, const Platform& platform, const Choices& base,
                                       const std::vector<bool>& graphs) {
  std::vector<Choices> candidates;
  for (const bool graph : graphs) {
    for (const Fusion fusion : possible_fusions(problem, platform)) {
      candidates.push_back({base.grid, base.backend, base.chunks, fusion, graph});
    }
  }
  return candidates;
}

double score_of(const Problem& problem, const CostedChoices& candidate) {
  const bool repays_planning =
      problem.bytes_per_rank() >= large_field_bytes || !is_slow_to_plan(problem, candidate.choices.fusion);
  return (repays_planning ? 1 : 0.5) / (candidate.seconds + 1e-9);
}

int complexity_of(const Problem& problem, const Choices& choices) {
  const std::array complications{choices.chunks > 1, choices.graph, is_slow_to_plan(problem, choices.fusion),
                                 choices.grid.p > 1 && choices.grid.q > 1};
  return static_cast<int>(std::ranges::count(complications, true));
}

std::string exchange_text(const Choices& choices) {
  return grid_text(choices.grid) + " " + name_of(choices.backend) +
         (choices.chunks > 1 ? fmt::format(" chunks={}", choices.chunks) : "");
}

std::optional<Choices> with_exchange(Choices base, std::string_view text) {
  const auto words = split(text, " =");
  try {
    Options options;
    set_option(options, "grid", words[0]);
    set_option(options, "backend", words.size() > 1 ? words[1] : "");
    set_option(options, "chunks", words.size() > 3 ? words[3] : "1");
    base = {options.grid.value(), options.backend.value(), options.chunks.value(), base.fusion, base.graph};
  } catch (const Error&) {
    return std::nullopt;
  }
  const bool definite = base.grid != Grid{} && base.backend != Backend::automatic && base.chunks > 0;
  return definite && exchange_text(base) == text ? std::optional(base) : std::nullopt;
}

std::string fusion_text(const Choices& choices) { return name_of(choices.fusion) + (choices.graph ? " graph" : ""); }

std::optional<Choices> with_fusion(Choices base, std::string_view text) {
  base.graph = text.ends_with(" graph");
  for (std::size_t value = 0; value < names(Fusion{}).size(); ++value) {
    base.fusion = static_cast<Fusion>(value);
    if (fusion_text(base) == text) {
      return base;
    }
  }
  return std::nullopt;
}

}  // namespace dtfft::detail
