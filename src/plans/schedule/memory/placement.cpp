#include "plans/schedule/memory/placement.hpp"

#include <limits>
#include <random>
#include <span>

#include "support/overloaded.hpp"

namespace dtfft::detail {
namespace {

/// First fit reaches the best packing for some order of the Areas. Where there are few, trying orders finds it.
constexpr int orders_tried = 96;
constexpr std::size_t most_reordered = 256;

/// Rounds have many Areas of much the same size, and a plan tries many counts of them.
constexpr int orders_tried_in_rounds = 4;

/// The steps from `first` to `last`.
struct Lifetime {
  int first = std::numeric_limits<int>::max();
  int last = -1;

  [[nodiscard]] bool overlaps(const Lifetime& other) const { return first <= other.last && other.first <= last; }
};

/// Bytes of one of the caller's outputs that hold results from a step on.
struct Results {
  int from_step;
  ByteRange bytes;
};

struct Uses {
  std::vector<Lifetime> lives;                ///< By Area.
  std::vector<std::vector<Results>> results;  ///< By CallerArray.
};

Uses uses_of(const Schedule& schedule) {
  std::vector<Lifetime> lives(schedule.areas.size());
  std::vector<std::vector<Results>> results(schedule.arrays.size());
  int now = 0;
  const auto use = [&](int area) { lives[area] = {std::min(lives[area].first, now), now}; };
  const auto is_output = [&](int area) {
    return area < std::ssize(schedule.arrays) && schedule.arrays[area].is_output;
  };
  const auto use_output = [&](int array, ByteRange bytes) {
    if (results[array].empty() || results[array].back().from_step != now) {
      results[array].push_back({now, bytes});
    }
    ByteRange& all = results[array].back().bytes;
    all = {std::min(all.first, bytes.first), std::max(all.end, bytes.end)};
  };
  const auto use_views = [&](const Views& views) {
    for (const View& view : views) {
      const int area = view.location.area;
      use(area);
      if (is_output(area)) {
        use_output(area, bytes_spanned(view, schedule.areas[area].element));
      }
    }
  };
  const auto use_stage = [&](const Stage& stage) {
    for (const Operand* operand : stage.operands()) {
      use_views(operand->views);
    }
    use_views(stage.temporaries);
  };
  const auto use_exchange = [&](const Exchange& exchange) {
    use(exchange.send_area);
    use(exchange.receive_area);
    for (const Message& message : exchange.receives) {
      if (is_output(exchange.receive_area)) {
        use_output(exchange.receive_area, {message.offset, message.offset + message.bytes});
      }
    }
  };
  const Overloaded use_step{
      [&](const RunStage& run) { use_stage(schedule.stages[run.stage]); },
      [&](const StartExchange& start) { use_exchange(schedule.exchanges[start.exchange]); },
      [&](const FinishExchange& finish) {
        use_exchange(schedule.exchanges[finish.exchange]);
        if (finish.unpack) {
          use_stage(schedule.stages[*finish.unpack]);
        }
      },
      [&](const OpenInbox& open) { use(schedule.inboxes[open.inbox].area); },
      [&](const CloseInbox& close) { use(schedule.inboxes[close.inbox].area); },
      [](const CombineTotals& /*combine*/) {},
  };
  for (; now < std::ssize(schedule.steps); ++now) {
    std::visit(use_step, schedule.steps[now].action);
  }
  return {std::move(lives), std::move(results)};
}

/// The lowest offset from `offset` on at which `bytes` are clear of some ranges, which are sorted by their starts. If
/// it is a later one, it is aligned.
Index first_gap(std::span<const ByteRange> taken, Index offset, Index bytes) {
  for (auto range = taken.begin(); range != taken.end() && range->first < offset + bytes; ++range) {
    if (range->overlaps({offset, offset + bytes})) {
      offset = round_up(range->end, area_alignment);
    }
  }
  return offset;
}

struct Pool {
  Area::Home home;
  int array;
  ByteRange range;
  int free_from_step;
};

class Packer {
 public:
  Packer(const Schedule& schedule, const SpareMemory& spare, Uses uses)
      : areas_(schedule.areas),
        lives_(std::move(uses.lives)),
        results_(std::move(uses.results)),
        needs_workspace_(areas_.size()),
        neighbours_(areas_.size()) {
    for (const SpareBytes& part : spare.parts) {
      const int first_step = part.after_last_use_of ? lives_[*part.after_last_use_of].last + 1 : 0;
      pools_.push_back({Area::Home::caller, part.array, part.bytes, first_step});
    }
    pools_.push_back({Area::Home::workspace, -1, {0, std::numeric_limits<Index>::max()}, 0});
    for (const Exchange& exchange : schedule.exchanges) {
      needs_workspace_[exchange.send_area] = needs_workspace_[exchange.receive_area] = !spare.holds_messages;
    }
    for (auto area = static_cast<int>(schedule.arrays.size()); area < std::ssize(areas_); ++area) {
      needs_workspace_[area] = needs_workspace_[area] || areas_[area].inbox >= 0;
      if (areas_[area].home == Area::Home::workspace && areas_[area].bytes() > 0 && lives_[area].last >= 0) {
        order_.push_back(area);
      }
    }
    for (const int area : order_) {
      std::ranges::copy_if(order_, std::back_inserter(neighbours_[area]),
                           [&](int other) { return other != area && lives_[other].overlaps(lives_[area]); });
    }
  }

  void pack_into(Schedule& schedule) {
    std::minstd_rand random;  // NOLINT(cert-msc32-c,cert-msc51-cpp): a Schedule is a pure function.
    schedule.workspace_bytes = std::numeric_limits<Index>::max();
    const int orders = schedule.rounds > 1 ? orders_tried_in_rounds : orders_tried;
    const int attempts = order_.size() > 1 && order_.size() <= most_reordered ? orders : 1;
    const Index least = least_workspace();
    for (int attempt = 0; attempt < attempts && schedule.workspace_bytes > least; ++attempt) {
      if (schedule.rounds > 1) {  // If all rounds use one place, it stays in cache and peers map no other pages.
        std::stable_partition(order_.begin(), order_.end(), [&](int area) { return areas_[area].inbox >= 0; });
      }
      if (const Index bytes = first_fit(schedule.workspace_bytes); bytes < schedule.workspace_bytes) {
        schedule.workspace_bytes = bytes;
        schedule.areas = areas_;
      }
      std::shuffle(order_.begin(), order_.end(), random);
    }
  }

 private:
  /// Whether an Area could lie in a pool that held nothing else.
  [[nodiscard]] bool suits(int area, const Pool& pool) const {
    return (!needs_workspace_[area] || pool.home == Area::Home::workspace) &&
           lives_[area].first >= pool.free_from_step && areas_[area].bytes() <= pool.range.bytes();
  }

  [[nodiscard]] bool suits_spare_memory(int area) const {
    return std::ranges::any_of(pools_,
                               [&](const Pool& pool) { return pool.home == Area::Home::caller && suits(area, pool); });
  }

  /// No order needs less than the Areas that are alive together and suit no other pool. All but one are padded.
  [[nodiscard]] Index least_workspace() const {
    Index least = 0;
    for (const int area : order_) {
      const Lifetime birth{lives_[area].first, lives_[area].first};
      Index bytes = 0;
      Index most_padding = 0;
      const auto add = [&](int other) {
        if (lives_[other].overlaps(birth) && !suits_spare_memory(other)) {
          const Index padded = round_up(areas_[other].bytes(), area_alignment);
          bytes += padded;
          most_padding = std::max(most_padding, padded - areas_[other].bytes());
        }
      };
      add(area);
      std::ranges::for_each(neighbours_[area], add);
      least = std::max(least, bytes - most_padding);
    }
    return least;
  }

  /// The lowest offset in a pool that is clear of the Areas that have been placed, and of the results.
  [[nodiscard]] Index lowest_offset(int area, const Pool& pool) const {
    std::vector<ByteRange> taken;
    for (const int other : neighbours_[area]) {
      if (is_placed_[other] && areas_[other].array == pool.array) {
        taken.push_back({areas_[other].offset, areas_[other].offset + areas_[other].bytes()});
      }
    }
    if (pool.home == Area::Home::caller) {
      for (const Results& results : results_[pool.array]) {
        if (results.from_step <= lives_[area].last) {
          taken.push_back(results.bytes);
        }
      }
    }
    std::ranges::sort(taken, {}, &ByteRange::first);
    return first_gap(taken, pool.range.first, areas_[area].bytes());
  }

  /// The workspace that the present order needs. It stops as soon as that has reached `to_beat`.
  Index first_fit(Index to_beat) {
    is_placed_.assign(areas_.size(), false);
    Index workspace = 0;
    for (std::size_t i = 0; i < order_.size() && workspace < to_beat; ++i) {
      Area& area = areas_[order_[i]];
      for (const Pool& pool : pools_) {
        if (!suits(order_[i], pool)) {
          continue;
        }
        area.offset = lowest_offset(order_[i], pool);
        if (area.offset + area.bytes() <= pool.range.end) {
          area.home = pool.home;
          area.array = pool.array;
          break;
        }
      }
      is_placed_[order_[i]] = true;
      workspace = std::max(workspace, area.home == Area::Home::workspace ? area.offset + area.bytes() : 0);
    }
    return workspace;
  }

  std::vector<Area> areas_;
  std::vector<Lifetime> lives_;
  std::vector<std::vector<Results>> results_;
  std::vector<Pool> pools_;
  std::vector<int> order_;

  // By Area.
  std::vector<bool> needs_workspace_;
  std::vector<std::vector<int>> neighbours_;  ///< The Areas that are alive at some step of its life.
  std::vector<bool> is_placed_;
};

}  // namespace

void place_areas(Schedule& schedule, const SpareMemory& spare) {
  Packer(schedule, spare, uses_of(schedule)).pack_into(schedule);
}

}  // namespace dtfft::detail
