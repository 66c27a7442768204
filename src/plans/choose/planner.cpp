#include "plans/choose/planner.hpp"

#include <limits>
#include <map>

#include "plans/choose/shared_choices.hpp"
#include "plans/problem/option_text.hpp"
#include "plans/schedule/exchange/chunking.hpp"
#include "plans/schedule/memory/affordable_schedule.hpp"
#include "plans/schedule/route/global_stages.hpp"
#include "support/names.hpp"

namespace dtfft::detail {
namespace {

/// `effort=measure` does not time a candidate whose score is this far below the favourite's.
constexpr double hopeless_score = 0.2;

/// Bytes per rank up to which launching the kernels takes a GPU plan a good part of its time.
constexpr Index small_field_bytes = Index{8} << 20;

std::string why_not(const Transport& transport, const Problem& problem, const Platform& platform,
                    const PlanningRanks& ranks, Index bytes) {
  const std::string reason = transport.why_not(platform.ranks, problem.options.workspace);
  return reason.empty() ? ranks.why_not_here(transport, bytes) : reason;
}

/// Chunks make grids that would tie differ by a trifle. That should not move a program off the earlier one, the slab.
void level_chunked_grids(std::vector<CostedChoices>& costed) {
  constexpr double trifle = 1.01;
  for (auto later = costed.begin(); later != costed.end(); ++later) {
    const auto ties = [&](const CostedChoices& earlier) {
      const Choices& a = earlier.choices;
      const Choices& b = later->choices;
      return a.chunks > 1 && a.chunks == b.chunks && a.backend == b.backend && a.grid != b.grid &&
             earlier.seconds <= later->seconds * trifle;
    };
    if (const auto earlier = std::find_if(costed.begin(), later, ties); earlier != later) {
      later->seconds = std::max(later->seconds, earlier->seconds);
    }
  }
}

class Planner {
 public:
  Planner(const Problem& problem, const Platform& platform, PlanningRanks& ranks, Selector& selector)
      : problem_(problem),
        options_(problem.options),
        platform_(platform),
        ranks_(ranks),
        selector_(selector),
        measures_(options_.effort != Effort::estimate) {}

  Choices plan() {
    for (const AxisFft& fft : problem_.ffts) {
      engine_for(engine_context(problem_, platform_, Fusion::automatic), fft);  // Refuses a pin that cannot run.
    }
    const Choices choices = choose_exchange();
    if (!problem_.on_gpu()) {
      return choices;
    }
    return choose(fusion_choice(), by_score(fusion_candidates(problem_, platform_, choices, graph_choices(choices))),
                  choices);
  }

 private:
  [[nodiscard]] TransportTraits traits(Backend backend) const {
    return transport_named(backend).traits(platform_.ranks);
  }
  [[nodiscard]] bool can_replay(Backend backend) const {
    return problem_.ranks == 1 || traits(backend).replays_in_graph;
  }

  /// Whether to replay a graph: the likelier answer first.
  [[nodiscard]] std::vector<bool> graph_choices(const Choices& choices) const {
    // Recording a graph fails if another thread waits for the whole GPU meanwhile, as destroying a plan does.
    if (options_.graph != Graph::automatic || !can_replay(choices.backend) || platform_.ranks.plans_may_overlap) {
      return {choices.graph};
    }
    if (problem_.ranks > 1 && traits(choices.backend).graphs_are_collective) {
      return {false};  // The ranks would have to agree on the graph in every call.
    }
    const bool likely = problem_.bytes_per_rank() <= small_field_bytes;
    return measures_ ? std::vector{likely, !likely} : std::vector{likely};
  }

  /// The cost on this rank. It is worked out only once, since under a tight max_workspace that takes many Schedules.
  CostedChoices cost_here(const Choices& choices) {
    const auto known = std::ranges::find(costs_, choices, &CostedChoices::choices);
    return known != costs_.end() ? *known : costs_.emplace_back(cost_of(problem_, choices, platform_));
  }

  /// Costs the candidates on the slowest rank, and sorts them by score.
  std::vector<CostedChoices> by_score(const std::vector<Choices>& candidates) {
    std::vector<CostedChoices> costed;
    ranks_.together([&] {
      for (const Choices& choices : candidates) {
        costed.push_back(candidates.size() == 1 ? CostedChoices{choices, 1} : cost_here(choices));
      }
    });
    for (CostedChoices& candidate : costed) {
      candidate.seconds = ranks_.largest(candidate.seconds);
    }
    level_chunked_grids(costed);
    std::ranges::stable_sort(costed, std::greater(), [&](const CostedChoices& c) { return score_of(problem_, c); });
    return costed;
  }

  /// The preferred back end's best grid leads. The best of each other kind follow, so that a few trials see them all.
  static std::vector<CostedChoices> in_turns(std::vector<CostedChoices> sorted, const std::vector<Backend>& usable,
                                             int likely_chunks) {
    std::map<std::pair<Backend, int>, int> seen;
    std::multimap<std::tuple<int, int, std::ptrdiff_t>, CostedChoices> by_turn;
    for (const CostedChoices& candidate : sorted) {
      const Choices& c = candidate.choices;
      const auto preference = std::find(usable.begin(), usable.end(), c.backend) - usable.begin();
      const int place = seen[{c.backend, c.chunks}]++;
      int turn = place;
      if (c.chunks != likely_chunks) {
        ++turn;
      }
      if (preference > 0) {
        ++turn;
      }
      by_turn.emplace(std::tuple(turn, place, preference), candidate);
    }
    std::transform(by_turn.begin(), by_turn.end(), sorted.begin(), [](const auto& entry) { return entry.second; });
    return sorted;
  }

  /// The candidates with these back ends, the likeliest first.
  std::vector<CostedChoices> exchanges_with(const std::vector<Backend>& backends) {
    const int likely_chunks = most_useful_chunks(problem_, platform_.ranks);
    std::vector<int> chunks{likely_chunks};
    if (measures_ && problem_.ranks > 1) {
      chunks.push_back(likely_chunks == 1 ? 4 : 1);
    }
    std::vector<Choices> candidates = exchange_candidates(problem_, pinned_choices(problem_), backends, chunks);
    std::erase_if(candidates, [&](const Choices& c) {
      return options_.chunks == 0 && c.chunks > 1 && traits(c.backend).maps_peers && platform_.ranks.nodes == 1;
    });
    return in_turns(by_score(candidates), backends, likely_chunks);
  }

  /// The candidates where the first back end is usable only because of a node's links. It takes the grids in the order
  /// of the second, so that default layouts do not depend on those links.
  std::vector<CostedChoices> on_grids_of_second(const std::vector<Backend>& backends) {
    std::vector<CostedChoices> candidates;
    for (const CostedChoices& candidate : exchanges_with({backends.begin() + 1, backends.end()})) {
      if (candidate.choices.backend == backends[1]) {
        candidates.push_back(candidate);
        candidates.back().choices.backend = backends[0];
      }
      candidates.push_back(candidate);
    }
    return candidates;
  }

  Choices choose_exchange() {
    const std::vector<Backend> usable = usable_backends(problem_, platform_, ranks_, options_.effort.value());
    const bool depends_on_links = !measures_ && options_.backend == Backend::automatic && usable.size() > 1 &&
                                  !platform_.ranks.one_gpu_per_node && traits(usable.front()).maps_peers;
    return choose(exchange_choice(), depends_on_links ? on_grids_of_second(usable) : exchanges_with(usable),
                  pinned_choices(problem_));
  }

  template <class Wanted>
  static std::vector<std::string> names_of_backends(Wanted wanted) {
    std::vector<std::string> found;
    for (const Transport* transport : all_transports()) {
      if (wanted(*transport)) {
        found.push_back(name_of(transport->name()));
      }
    }
    return found;
  }

  [[nodiscard]] bool conflicts_with_pins(const Choices& c) const {
    const Choices pinned = pinned_choices(problem_);
    return (options_.grid != Grid{} && c.grid != pinned.grid) ||
           (options_.backend != Backend::automatic && c.backend != pinned.backend) ||
           (options_.chunks != 0 && c.chunks != pinned.chunks) ||
           (options_.fusion != Fusion::automatic && c.fusion != pinned.fusion) ||
           (options_.graph != Graph::automatic && c.graph != pinned.graph);
  }

  /// The same on all ranks.
  std::string cannot_run(const Choices& choices) {
    if (conflicts_with_pins(choices)) {
      return "an option rules it out";
    }
    if (options_.in_place && !options_.layouts.empty()) {
      const Spaces spaces(problem_, choices.grid, platform_.ranks.rank);
      if (std::string reason = ranks_.first_nonempty(spaces.why_too_small()); !reason.empty()) {
        too_small_ = too_small_.empty() ? reason : too_small_;
        return reason;
      }
    }
    if (choices.graph && !can_replay(choices.backend)) {
      return fmt::format("graph=on needs one rank or backend={}, since the other back ends wait on the host here",
                         listed(names_of_backends([&](const Transport& other) { return can_replay(other.name()); })));
    }
    // A shared workspace may be there already. If it turns out that it cannot grow, the planner is asked again.
    const Index bytes = options_.workspace == Workspace::shared ? 0 : cost_here(choices).workspace_bytes;
    const auto objection = [&](const Transport& transport) {
      return why_not(transport, problem_, platform_, ranks_, bytes);
    };
    if (const std::string reason = objection(transport_named(choices.backend)); !reason.empty()) {
      std::vector<std::string> valid =
          names_of_backends([&](const Transport& other) { return objection(other).empty(); });
      valid.insert(valid.begin(), "auto");
      return reason + ". Set backend to " + listed(valid);
    }
    return why_over_limit(choices);
  }

  /// The ranks save workspace together, so each one's own best Schedule does not tell.
  std::string why_over_limit(const Choices& choices) {
    const Index limit = options_.max_workspace.value();
    const auto largest = [&](const std::function<Index()>& work) {
      constexpr Index exact_in_a_double = Index{1} << 53;  // Only a rank without a limit is further below it.
      Index mine = 0;
      ranks_.together([&] { mine = std::max(work(), -exact_in_a_double); });
      return static_cast<Index>(ranks_.largest(static_cast<double>(mine)));
    };
    if (ranks_.largest(limit < std::numeric_limits<Index>::max() ? 1 : 0) == 0) {
      return "";
    }
    const Spaces spaces(problem_, choices.grid, platform_.ranks.rank);
    const std::vector<Task> tasks = first_tasks(problem_, spaces, choices, platform_, largest);
    const WorkspaceNeed need = workspace_need(problem_, spaces, choices, platform_, tasks, largest);
    if (need.fits) {
      return "";
    }
    enough_workspace_ = std::min(enough_workspace_.value_or(need.limit), need.limit);
    return fmt::format("it needs max_workspace={}", need.limit);
  }

  Choices choose(const SharedChoice& kind, const std::vector<CostedChoices>& candidates, const Choices& base) {
    Decision decision;
    decision.key = kind.key(problem_, platform_, base);
    decision.subject = kind.subject;
    decision.shared = true;
    decision.check_key_part = check_key_part;
    decision.pin = kind.pins_of(problem_);
    for (const CostedChoices& candidate : candidates) {
      const Choices& c = candidate.choices;
      decision.candidates.push_back({kind.text(c),
                                     score_of(problem_, candidate) / score_of(problem_, candidates.front()),
                                     complexity_of(problem_, c)});
    }
    decision.cannot_run = [&](const std::string& text) {
      const std::optional<Choices> choices = kind.parse(base, text);
      if (!choices) {
        refuse("it is not a value that this version knows. Write it like '{}'.", decision.candidates.front().value);
      }
      if (std::ranges::count(possible_grids(problem_), choices->grid) == 0) {
        refuse("the grid does not fit this plan on {} ranks.", problem_.ranks);
      }
      return cannot_run(*choices);
    };
    if (measures_ && candidates.size() > 1) {
      decision.most_alive = ranks_.room_for_trials(candidates);
      if (decision.most_alive > 0) {
        decision.prepare = [&](const std::string& text) {
          const auto is_hopeless = [&](const ScoredValue& c) { return c.value == text && c.score < hopeless_score; };
          if (options_.effort == Effort::measure &&
              std::any_of(decision.candidates.begin(), decision.candidates.end(), is_hopeless)) {
            fail(ErrorCode::unsupported, "the model finds it over {} times slower, so only effort=patient times it.",
                 1 / hopeless_score);
          }
          return ranks_.prepare_trial(kind.parse(base, text).value());
        };
      }
    }
    enough_workspace_.reset();
    too_small_.clear();
    try {
      return kind.parse(base, selector_.select(decision)).value();
    } catch (const Error& error) {
      if (error.code() == ErrorCode::unsupported && enough_workspace_) {
        const Index limit = options_.max_workspace.value();
        const std::string given =
            fmt::format("{} bytes that max_workspace allows on rank {}", limit, platform_.ranks.rank);
        fail(ErrorCode::out_of_memory, "no plan fits the {}. Use max_workspace={} or more.",
             ranks_.first_nonempty(limit < *enough_workspace_ ? given : ""), *enough_workspace_);
      }
      if (error.code() == ErrorCode::unsupported && !too_small_.empty()) {
        refuse("{}.", too_small_);
      }
      throw;
    }
  }

  const Problem& problem_;
  const Options& options_;
  const Platform& platform_;
  PlanningRanks& ranks_;
  Selector& selector_;
  bool measures_;
  std::vector<CostedChoices> costs_;
  std::optional<Index> enough_workspace_;  ///< The least that a candidate needs which was passed over for that.
  std::string too_small_;  ///< Why the best grid that needs larger Layouts than the caller gave was passed over.
};

}  // namespace

std::vector<Backend> usable_backends(const Problem& problem, const Platform& platform, const PlanningRanks& ranks,
                                     Effort effort) {
  std::multimap<Preference, Backend> by_preference;
  for (const Transport* transport : all_transports()) {
    const TransportTraits traits = transport->traits(platform.ranks);
    const bool is_trusted =
        traits.trust == Trust::always || (traits.trust == Trust::after_measuring && effort != Effort::estimate);
    if (is_trusted && why_not(*transport, problem, platform, ranks, 0).empty()) {
      by_preference.emplace(traits.preference, transport->name());
    }
  }
  std::vector<Backend> usable;
  for (const auto& entry : by_preference) {
    usable.push_back(entry.second);
  }
  if (problem.ranks == 1) {
    usable.resize(1);  // Without Exchanges they are all the same.
  }
  return usable;
}

Choices make_choices(const Problem& problem, const Platform& platform, PlanningRanks& ranks, Selector& selector) {
  const std::string variables = ranks.first_nonempty(problem.variables);  // So that all ranks have the same error.
  try {
    return Planner(problem, platform, ranks, selector).plan();
  } catch (const Error& error) {
    throw naming_variables(error, variables);
  }
}

}  // namespace dtfft::detail
