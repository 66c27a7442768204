#include "plans/schedule/memory/affordable_schedule.hpp"

#include <algorithm>
#include <iterator>
#include <limits>

#include "backends/exchange/transport.hpp"
#include "plans/schedule/memory/placement.hpp"
#include "plans/schedule/memory/savings.hpp"
#include "runtime/hooks.hpp"

namespace dtfft::detail {
namespace {

/// The local fields of workspace to which chunks must keep.
Index promised_fields(const Problem& problem, const Choices& choices, const TransportTraits& transport,
                      const Task& task) {
  if (problem.options.chunks > 1) {
    return 3;
  }
  const bool slab = choices.grid.p == 1 || choices.grid.q == 1;
  const bool complex_out_of_place = problem.kind == Kind::c2c && !problem.options.in_place;
  return transport.maps_peers && task.is_transform() && slab && complex_out_of_place ? 1 : 2;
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

/// Whether the Slice of a round is too large already, so that the Schedule is not worth making before all others.
bool is_hopeless(const WorkspaceSaving& saving, const Schedule& whole, const Problem& problem) {
  const Index slices = whole.inboxes.empty() || problem.on_gpu() ? 1 : 2;  // See limited_bytes().
  const Index inbox_bytes = std::min(whole.workspace_bytes, whole.field_bytes);
  return saving.rounds > 1 &&
         slices * inbox_bytes / (saving.parts * saving.rounds) / 5 * 4 > problem.options.max_workspace.value();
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
  const Index fields = promised_fields(problem, choices, transport_named(choices.backend).traits(platform.ranks), task);
  const std::vector<Overlap> overlaps = overlaps_for(problem, choices);
  auto overlap = overlaps.begin();
  const auto breaks_bounds = [&] {
    best = with({*overlap});
    const auto unchunked = [&] { return with({Overlap::none}); };
    const bool has_nothing_to_give_up = best.chunks == 1 || *overlap == overlaps.back();
    return has_nothing_to_give_up || keeps_bounds(best, unchunked, fields, limit) ? 0 : 1;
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
