#include "plans/schedule/memory/savings.hpp"

#include <algorithm>
#include <array>
#include <iterator>

#include "backends/exchange/transport.hpp"
#include "plans/schedule/memory/caller_arrays.hpp"
#include "plans/schedule/memory/returning_rounds.hpp"
#include "plans/schedule/route/global_stages.hpp"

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
  std::vector<int> counts;
  if (fastest > 1) {
    counts.push_back(fastest);
  }
  std::ranges::copy_if(round_counts, std::back_inserter(counts),
                       [&](int rounds) { return rounds != fastest && rounds <= std::ranges::max(problem.dims); });
  return counts;
}

/// Grids are ranked without such rounds: see Choices::follows_layouts.
bool rounds_can_return(const Problem& problem, const Spaces& spaces, const Choices& choices, const Platform& platform,
                       const Task& task) {
  const EngineContext context = engine_context(problem, platform, choices.fusion);
  return task.is_transform() && choices.follows_layouts &&
         returns_after_one_stage(problem, global_stages(problem, spaces, context, task.operation));
}

}  // namespace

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

bool may_be_one_array(const Problem& problem, const Task& task) {
  return task.is_transform() && task.fields == problem.options.batch &&
         problem.has_room_to_interleave(task.operation.from) && problem.has_room_to_interleave(task.operation.to);
}

std::vector<Overlap> overlaps_for(const Problem& problem, const Choices& choices) {
  if (choices.chunks == 1) {
    return {Overlap::both_sides};  // They are all the same.
  }
  if (problem.options.chunks != 0) {
    return {Overlap::both_sides, Overlap::sender};
  }
  return {Overlap::both_sides, Overlap::sender, Overlap::none};
}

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

}  // namespace dtfft::detail
