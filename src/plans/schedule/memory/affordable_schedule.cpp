#include "plans/schedule/memory/affordable_schedule.hpp"

#include <algorithm>
#include <iterator>
#include <limits>

#include "backends/exchange/transport.hpp"
#include "plans/schedule/memory/caller_arrays.hpp"
#include "plans/schedule/memory/returning_rounds.hpp"
#include "plans/schedule/route/global_stages.hpp"
#include "runtime/hooks.hpp"

namespace dtfft::detail {
namespace {

/// Each round has a few Slices in the workspace. More rounds than these save little, and make many small tiles.
constexpr std::array round_counts{2, 3, 4, 6, 8, 12, 16, 24, 32};

/// A Slice of about this size passes through a core's cache, and takes much longer than the Signals of its round.
constexpr Index cached_slice_bytes = Index{512} << 10;
constexpr Index least_round_message_bytes = Index{32} << 10;  ///< The same for a message and its handshake.

// The Views of the tiles take memory as well, by the square of the rounds.
constexpr Index most_rounds_of_one_plane = 24;
constexpr Index most_thicker_rounds = 16;

/// With fewer, a field is so small that all of it stays in cache.
constexpr int least_unasked_rounds = 8;

/// The local fields of workspace that docs/memory.md promises.
Index promised_fields(const Problem& problem, const Choices& choices, const TransportTraits& transport,
                      Operation operation) {
  if (problem.options.chunks > 1) {
    return 3;
  }
  const bool transforms = operation == Operation::forward() || operation == Operation::backward();
  const bool slab = choices.grid.p == 1 || choices.grid.q == 1;
  return transport.maps_peers && transforms && slab && problem.kind == Kind::c2c && !problem.options.in_place ? 1 : 2;
}

/// Whether a Schedule with chunks keeps the promise of `fields`. Where the Schedule without them cannot either, two
/// fields or its own workspace will do.
bool keeps_bounds(const Schedule& chunked, const std::function<Schedule()>& unchunked, Index fields,
                  Index max_workspace) {
  const Index promised = fields * chunked.field_bytes + (fields == 1 ? area_alignment * std::ssize(chunked.areas) : 0);
  if (chunked.workspace_bytes <= std::min(promised, max_workspace)) {
    return true;
  }
  const Index plain = unchunked().workspace_bytes;
  const Index bound = plain <= promised ? promised : 2 * chunked.field_bytes;
  return chunked.workspace_bytes <= std::max(plain, std::min(bound, max_workspace));
}

/// The divisors of `number` above 1, ascending.
std::vector<Index> divisors_of(Index number) {
  std::vector<Index> divisors;
  for (Index small = 1; small * small <= number; ++small) {
    if (number % small == 0) {
      divisors.insert(divisors.end(), {small, number / small});
    }
  }
  std::ranges::sort(divisors);
  divisors.erase(std::unique(divisors.begin(), divisors.end()), divisors.end());
  divisors.erase(divisors.begin());
  return divisors;
}

/// Thinner Slices cost the least, and rounds the most.
std::vector<WorkspaceSaving> formula_savings(const Problem& problem) {
  std::vector<WorkspaceSaving> savings;
  for (const bool separately : {false, true}) {
    for (const int slices : {4, 8, 32}) {
      savings.push_back({.overlap = Overlap::none, .slices = slices, .separately = separately});
    }
  }
  for (const int rounds : round_counts) {
    for (const bool separately : {false, true}) {
      if (rounds <= std::ranges::max(problem.dims)) {
        savings.push_back({.overlap = Overlap::none, .rounds = rounds, .slices = rounds, .separately = separately});
      }
    }
  }
  return savings;
}

/// Few rounds have few messages or launches. But between the CPUs of a node, thin Slices of some `fields` stay in
/// cache, and leave more of the workspace to the tiles. This is the count that gives those, or else 1.
int cached_rounds(const Problem& problem, const Choices& choices, const Platform& platform, Index fields,
                  bool returns) {
  if (problem.on_gpu() || platform.ranks.nodes > 1 || !choices.follows_layouts) {
    return 1;
  }
  const bool maps_peers = transport_named(choices.backend).traits(platform.ranks).maps_peers;
  const Index slice_bytes = std::max(cached_slice_bytes, maps_peers ? 0 : least_round_message_bytes * problem.ranks);
  const Index planes = ceil_div(problem.dims.back(), problem.dims.size() == 2 ? problem.ranks : choices.grid.q);
  const Index plane_bytes = std::max<Index>(problem.bytes_per_rank() / problem.options.batch * fields / planes, 1);
  const Index most_with_tiles = planes <= most_rounds_of_one_plane ? planes : most_thicker_rounds;
  const Index most = returns ? round_counts.back() : most_with_tiles;
  const Index thickness =
      std::max({slice_bytes / plane_bytes, ceil_div(planes, most), Index{problem.options.threads.value()}});
  return static_cast<int>(ceil_div(planes, thickness));
}

/// The counts of rounds for some `fields` at a time, the fastest first.
std::vector<int> round_counts_for(const Problem& problem, const Choices& choices, const Platform& platform,
                                  Index fields, bool returns) {
  const int fastest = cached_rounds(problem, choices, platform, fields, returns);
  std::vector<int> counts(fastest > 1 ? 1 : 0, fastest);
  std::ranges::copy_if(round_counts, std::back_inserter(counts),
                       [&](int rounds) { return rounds != fastest && rounds <= std::ranges::max(problem.dims); });
  return counts;
}

/// Grids are ranked without such rounds, so that they stay as they are.
bool rounds_can_return(const Problem& problem, const Spaces& spaces, const Choices& choices, const Platform& platform,
                       const Task& task) {
  const bool transforms = task.operation == Operation::forward() || task.operation == Operation::backward();
  const EngineContext context = engine_context(problem, platform, choices.fusion);
  return transforms && choices.follows_layouts &&
         returns_after_one_stage(problem, global_stages(problem, spaces, context, task.operation));
}

/// The rounds in which each of so many `parts` of a Task's fields can run, the fastest first.
std::vector<WorkspaceSaving> savings_in_rounds(const Problem& problem, const Spaces& spaces, const Choices& choices,
                                               const Platform& platform, const Task& task, Index parts) {
  const Index fields = task.fields.value_or(problem.options.batch) / parts;
  // The gaps of an output hold no tiles, so a field then stays in the workspace however many rounds there are.
  const bool leaves_gaps = fields == 1 && problem.has_room_to_interleave(task.operation.to);
  std::vector<WorkspaceSaving> savings;
  const bool can_return = rounds_can_return(problem, spaces, choices, platform, task);
  for (const bool returns : {true, false}) {
    for (const int rounds : round_counts_for(problem, choices, platform, fields, returns)) {
      if ((!returns || can_return) && (!leaves_gaps || rounds <= 4)) {
        savings.push_back({.overlap = Overlap::none, .parts = parts, .rounds = rounds, .returns = returns});
      }
    }
  }
  return savings;
}

/// What to try if the whole batch at once needs too much workspace, the fastest first.
std::vector<WorkspaceSaving> savings_for(const Problem& problem, const Spaces& spaces, const Choices& choices,
                                         const Platform& platform, const Task& task) {
  if (task.formula) {
    return formula_savings(problem);
  }
  const Index fields = task.fields.value_or(problem.options.batch);
  std::vector<WorkspaceSaving> savings;
  if (fields > 1 && !fields_are_independent(problem, task)) {
    return savings;
  }
  for (const Index parts : divisors_of(fields)) {
    savings.push_back({Overlap::none, parts});
  }
  if (!task.is_halo()) {
    std::ranges::copy(savings_in_rounds(problem, spaces, choices, platform, task, fields), std::back_inserter(savings));
  }
  return savings;
}

/// Whether a Task's fields have room to interleave, so that they could go through their rounds as one array.
bool may_be_one_array(const Problem& problem, const Task& task) {
  const Operation operation = task.operation;
  return (operation == Operation::forward() || operation == Operation::backward()) &&
         task.fields == problem.options.batch && problem.has_room_to_interleave(operation.from) &&
         problem.has_room_to_interleave(operation.to);
}

/// Whether the Slice of a round is too large already, so that the Schedule is not worth making before all others.
bool is_hopeless(const WorkspaceSaving& saving, const Schedule& whole, const Problem& problem) {
  const Index slices = whole.inboxes.empty() || problem.on_gpu() ? 1 : 2;  // See limited_bytes().
  const Index inbox_bytes = std::min(whole.workspace_bytes, whole.field_bytes);
  return saving.rounds > 1 &&
         slices * inbox_bytes / (saving.parts * saving.rounds) / 5 * 4 > problem.options.max_workspace.value();
}

/// The ways to overlap that the options allow, the fastest first.
std::vector<Overlap> overlaps_for(const Problem& problem, const Choices& choices) {
  if (choices.chunks == 1) {
    return {Overlap::both_sides};  // They are all the same.
  }
  if (problem.options.chunks != 0) {
    return {Overlap::both_sides, Overlap::sender};
  }
  return {Overlap::both_sides, Overlap::sender, Overlap::none};
}

/// Messages between the CPUs of a node are copies, which are much faster in cache. So if a field goes there and back,
/// rounds save time as well as memory, and need no limit as a reason. Null if they do not apply.
const WorkspaceSaving* saving_at_no_cost(const std::vector<WorkspaceSaving>& savings, const Problem& problem,
                                         const Choices& choices, const Platform& platform) {
  if (transport_named(choices.backend).traits(platform.ranks).maps_peers || problem.options.chunks != 0) {
    return nullptr;
  }
  const auto needs_a_copy = [](const FftEngine* engine) { return !engine->traits().can_work_in_place; };
  if (std::ranges::any_of(engines_in_use(problem, platform), needs_a_copy)) {
    return nullptr;
  }
  const int rounds = cached_rounds(problem, choices, platform, 1, true);
  const auto suits = [&](const WorkspaceSaving& saving) { return saving.returns && saving.rounds == rounds; };
  const auto found = std::ranges::find_if(savings, suits);
  return rounds < least_unasked_rounds || found == savings.end() ? nullptr : &*found;
}

struct Affordable {
  Schedule schedule;
  Index enough = 0;                         ///< A limit that one of the Schedules which were tried keeps on all ranks.
  std::optional<WorkspaceSaving> saving{};  ///< If the limit has called for one.
};

Affordable find_affordable(const Problem& problem, const Spaces& spaces, const Choices& choices,
                           const Platform& platform, const Task& task, const LargestOnAllRanks& largest) {
  const auto with = [&](WorkspaceSaving saving) {
    return make_schedule(problem, spaces, choices, platform, task, saving);
  };
  const auto need_of = [&](const Schedule& schedule) {
    return largest([&] { return limited_bytes(schedule, problem); });
  };
  std::vector<WorkspaceSaving> savings = savings_for(problem, spaces, choices, platform, task);
  Schedule best;
  if (const std::optional<std::size_t> forced = test_hooks().saving; forced && !savings.empty()) {
    WorkspaceSaving saving = savings[*forced % savings.size()];
    saving.spare_bytes = *forced % 2 == 0 ? 0 : problem.bytes_per_rank() / problem.options.batch / 2;
    saving.keeps_last_round = *forced % 4 >= 2;
    best = with(saving);
    return {best, need_of(best)};
  }

  const Index limit = problem.options.max_workspace.value();
  if (const WorkspaceSaving* const saving = saving_at_no_cost(savings, problem, choices, platform)) {
    const auto excess = [&] {
      best = with(*saving);
      return best.workspace_bytes - std::min(limit, 2 * best.field_bytes);
    };
    if (largest(excess) <= 0) {
      return {best, need_of(best)};
    }
  }
  const Index fields =
      promised_fields(problem, choices, transport_named(choices.backend).traits(platform.ranks), task.operation);
  const std::vector<Overlap> overlaps = overlaps_for(problem, choices);
  auto overlap = overlaps.begin();
  const auto breaks_bounds = [&] {
    best = with({*overlap});
    const auto unchunked = [&] { return with({Overlap::none}); };
    return best.chunks == 1 || *overlap == overlaps.back() || keeps_bounds(best, unchunked, fields, limit) ? 0 : 1;
  };
  while (largest(breaks_bounds) > 0) {
    ++overlap;
  }
  for (auto less = overlaps.end() - 1; less != overlap; --less) {
    savings.insert(savings.begin(), {*less});
  }

  Index enough = need_of(best);
  Index least_excess = largest([&] { return best.workspace_bytes - limit; });
  if (least_excess <= 0) {
    return {std::move(best), enough};
  }
  if (may_be_one_array(problem, task)) {
    std::ranges::copy(savings_in_rounds(problem, spaces, choices, platform, task, 1), std::back_inserter(savings));
  }
  std::vector<WorkspaceSaving> hopeless;
  std::vector<WorkspaceSaving> in_order;
  for (const WorkspaceSaving& saving : savings) {
    const bool is_last_resort =
        !task.formula && largest([&] { return is_hopeless(saving, best, problem) ? 1 : 0; }) > 0;
    (is_last_resort ? hopeless : in_order).push_back(saving);
  }
  in_order.insert(in_order.end(), hopeless.begin(), hopeless.end());

  WorkspaceSaving best_saving;
  for (std::size_t i = 0; i < in_order.size() && least_excess > 0; ++i) {
    Schedule next;
    const Index excess = largest([&] {
      next = with(in_order[i]);
      return limited_bytes(next, problem) - limit;
    });
    enough = std::min(enough, need_of(next));
    if (excess < least_excess) {
      least_excess = excess;
      best = std::move(next);
      best_saving = in_order[i];
    }
  }
  return {std::move(best), enough, best_saving};
}

}  // namespace

Schedule make_affordable_schedule(const Problem& problem, const Spaces& spaces, const Choices& choices,
                                  const Platform& platform, const Task& task, const LargestOnAllRanks& largest) {
  Affordable found = find_affordable(problem, spaces, choices, platform, task, largest);
  Schedule& best = found.schedule;
  if (!found.saving || found.saving->rounds == 1) {
    return std::move(best);
  }
  // What the limit leaves over saves moves of tiles. That changes no message, so each rank decides alone.
  const Index limit = problem.options.max_workspace.value();
  const Index spare = limit - limited_bytes(best, problem);
  const Index slice_bytes = best.field_bytes / (found.saving->rounds * found.saving->parts);
  const auto fits_with = [&](Index spare_bytes, bool keeps_last_round) {
    WorkspaceSaving saving = *found.saving;
    saving.spare_bytes = spare_bytes;
    saving.keeps_last_round = keeps_last_round;
    Schedule faster = make_schedule(problem, spaces, choices, platform, task, saving);
    if (limited_bytes(faster, problem) > limit) {
      return false;
    }
    best = std::move(faster);
    return true;
  };
  largest([&] {
    const bool has_room_for_a_tile = spare >= slice_bytes / found.saving->rounds;
    if (!has_room_for_a_tile || (spare >= slice_bytes && fits_with(spare, true))) {
      return 0;
    }
    if (!fits_with(spare, false)) {
      fits_with(spare / 2, false);  // Tiles of several sizes leave gaps.
    }
    return 0;
  });
  return std::move(best);
}

std::vector<Task> first_tasks(const Problem& problem, const Spaces& spaces, const Choices& choices,
                              const Platform& platform, const LargestOnAllRanks& largest) {
  const std::vector<Task> plain{Operation::forward(), Operation::backward()};
  const Arguments all_fields{.fields = problem.options.batch};
  const std::vector<Task> listed{{Operation::forward(), all_fields}, {Operation::backward(), all_fields}};
  const auto fit = [&](const std::vector<Task>& tasks) {
    return workspace_need(problem, spaces, choices, platform, tasks, largest).fits;
  };
  const auto has_limit = [&] { return problem.options.max_workspace < std::numeric_limits<Index>::max() ? 1 : 0; };
  const bool lists = may_be_one_array(problem, listed[0]) && largest(has_limit) > 0 && !fit(plain) && fit(listed);
  return lists ? listed : plain;
}

WorkspaceNeed workspace_need(const Problem& problem, const Spaces& spaces, const Choices& choices,
                             const Platform& platform, const std::vector<Task>& tasks,
                             const LargestOnAllRanks& largest) {
  WorkspaceNeed need;
  for (const Task& task : tasks) {
    const Affordable found = find_affordable(problem, spaces, choices, platform, task, largest);
    const Index excess =
        largest([&] { return found.schedule.workspace_bytes - problem.options.max_workspace.value(); });
    need.fits = need.fits && excess <= 0;
    need.limit = std::max(need.limit, found.enough);
  }
  return need;
}

}  // namespace dtfft::detail
