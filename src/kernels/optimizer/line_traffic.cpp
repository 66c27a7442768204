#include "kernels/optimizer/line_traffic.hpp"

#include <cmath>

#include "kernels/optimizer/butterfly_cost.hpp"

namespace dtfft::detail {
namespace {

constexpr int sector_bytes = 32;
constexpr int cache_line_bytes = 128;

/// The tiles, and the values of a thread in them, that stand for all. Their alignments differ.
constexpr int samples = 4;

/// A loop in which each thread takes items of its line in turn, and reads or writes several points for each.
struct ThreadLoop {
  bool follows_points;
  int items;
  int values;  ///< Per item.
  int run;     ///< So many items in a row have adjacent points, and an item's next value lies as far on.
  int threads_per_item = 1;
  bool is_on_the_way_back = false;  ///< From a convolution's spectrum.
  double share = 1;                 ///< The points that it moves, over those of a line in memory.

  [[nodiscard]] int point(int item, int value) const { return item / run * run * values + item % run + value * run; }
};

/// A thread's share in one instruction of its warp.
struct Lane {
  int number;
  int line;
  int point;
};

class TileWalk {
 public:
  TileWalk(const LineList& list, const LineChoice& choice, int warp)
      : list_(list), choice_(choice), layout_(list, choice), warp_(warp) {}

  [[nodiscard]] const TileLayout& layout() const { return layout_; }

  /// The lanes that a ThreadLoop occupies, for each that it uses.
  [[nodiscard]] double lanes(const ThreadLoop& loop) const {
    return per_value(loop, 1, [&](int /*sample*/, std::span<const Lane> /*lanes*/) { return warp_; });
  }

  [[nodiscard]] double bank_passes(const ThreadLoop& loop) const {
    const int banks = bank_row_bytes / list_.value_bytes();
    return banks * per_value(loop, 1, [&](int /*sample*/, std::span<const Lane> lanes) {
             std::array<std::array<char, 16>, 4> uses{};  // The banks serve each group of lanes by itself.
             for (const Lane& lane : lanes) {
               ++uses[lane.number / banks][layout_.slot(lane.line, lane.point, loop.is_on_the_way_back) % banks];
             }
             int passes = 0;
             for (const auto& group : uses) {
               passes += std::ranges::max(group);
             }
             return passes;
           });
  }

  [[nodiscard]] GlobalTraffic global(const ThreadLoop& loop, const LineSide& side, const View& view) const {
    // Along a row, two real numbers count as one word. Across rows, each is a word of its own.
    const bool complex_words = loop.follows_points || (side.element.complex && list_.parts == 1);
    const int word = list_.value_bytes() / (complex_words ? 1 : 2);
    const Index line_stride =
        loop.follows_points ? view.location.stride[list_.line_axes[0]] * side.element.bytes() : word;
    const Index point_stride = loop.follows_points ? word : view.location.stride[list_.axis] * side.element.bytes();
    const Index origin = view.location.offset * side.element.bytes();
    // A warp that takes several rows of alternating lines goes back and forth between them.
    const int together = loop.follows_points ? 1 : list_.alternating_lines * list_.parts;
    const bool alternates = together > list_.parts && point_stride == together * word;
    const Index row_stride = view.location.stride[list_.line_axes[1]] * side.element.bytes();
    const auto start_of = [&](Index line) {
      return alternates ? line % together * word + line / together * row_stride : line * line_stride;
    };
    std::vector<Index> units;
    const auto touched = [&](Index bytes) {
      const auto count = [&](int sample, std::span<const Lane> lanes) {
        units.clear();
        for (const Lane& lane : lanes) {
          const Index line = sample * choice_.lines + lane.line;
          units.push_back(std::abs(origin + start_of(line) + lane.point * point_stride) & -bytes);
        }
        if (alternates) {
          std::ranges::sort(units);
        }
        return std::unique(units.begin(), units.end()) - units.begin();
      };
      return per_value(loop, samples, count) * static_cast<double>(bytes) / word;
    };
    return {.sectors = touched(sector_bytes), .requests = touched(cache_line_bytes)};
  }

 private:
  /// The sum of `measure` over the instructions of a ThreadLoop, for each value that they move.
  template <class Measure>
  [[nodiscard]] double per_value(const ThreadLoop& loop, int sampled, const Measure& measure) const {
    std::vector<Lane> lanes;
    Index sum = 0;
    for (int sample = 0; sample < sampled; ++sample) {
      for (int first_item = 0; first_item < loop.items * loop.threads_per_item; first_item += choice_.threads) {
        for (int first = 0; first < choice_.block_threads(); first += warp_) {
          lanes.clear();
          for (int thread = first; thread < std::min(first + warp_, choice_.block_threads()); ++thread) {
            const int line = loop.follows_points ? thread / choice_.threads : thread % choice_.lines;
            const int item = first_item + (loop.follows_points ? thread % choice_.threads : thread / choice_.lines);
            if (item < loop.items * loop.threads_per_item && item % loop.threads_per_item == 0) {
              lanes.push_back({thread - first, line, loop.point(item / loop.threads_per_item, sample % loop.values)});
            }
          }
          sum += lanes.empty() ? 0 : measure(sample, lanes);
        }
      }
    }
    return static_cast<double>(sum) / (sampled * loop.items * choice_.lines);
  }

  const LineList& list_;
  const LineChoice& choice_;
  TileLayout layout_;
  int warp_;
};

}  // namespace

double values_in_memory(const LineList& list) {
  return list.kind == LineKind::dct1 || list.kind == LineKind::dst1 ? list.core() / 2.0 : list.core();
}

double step_instructions(const CoreSteps& core, std::size_t step) {
  constexpr double product = 4;
  constexpr double unpairing = 6;  // Between a real transform and the complex one of half its length.
  const int radix = core.steps[step].radix;
  if (core.method == CoreMethod::mirrored) {
    const double of_an_odd_row = butterfly_instructions(radix) * (is_prime(radix) ? 1 : 1.6);
    return radix % 2 == 1 ? of_an_odd_row : butterfly_instructions(radix / 2, unpairing + (step == 0 ? product : 0));
  }
  const double instructions = butterfly_instructions(radix, step == 0 || radix == 1 ? 0 : product);
  if (core.method == CoreMethod::direct) {
    return instructions;
  }
  if (2 * step + 1 == core.steps.size()) {
    return instructions + butterfly_instructions(radix, product);
  }
  return instructions + (step == 0 || step + 1 == core.steps.size() ? product / 2 : 0);
}

LineTraffic::LineTraffic(const LineList& list, const LineChoice& choice, int warp) {
  const TileWalk walk(list, choice, warp);
  const TileLayout& layout = walk.layout();
  const int core = list.core();
  const bool halved = is_halved(list.kind, list.length);
  const CoreSteps steps(list.kind, list.length, choice.radices, choice.cluster);
  const double values = values_in_memory(list) / choice.cluster;
  const auto pairs = [&](bool follows_points) {
    return ThreadLoop{follows_points, core / 2 + 1, 2, core / 2 + 1, 1, false, core / values};
  };

  // What the threads read and write, by turns. All but the first and the last is in shared memory.
  std::vector<ThreadLoop> loops;
  std::vector<LineKind> kinds{list.kind};
  if (list.second_kind) {
    kinds.push_back(*list.second_kind);
  }
  if (list.method == LineMethod::in_shared_memory && !list.program.value().transforms_before) {
    loops.insert(loops.end(), 2, {layout.input_follows_points, core, 1, core});
  }
  for (const LineKind kind : kinds) {
    if (pairs_input(kind, halved)) {
      loops.insert(loops.end(), 2, pairs(layout.input_follows_points));
    }
    for (std::size_t i = 0; i < steps.steps.size(); ++i) {
      const CoreStep& step = steps.steps[i];
      const double share = step.butterflies * step.points / values;
      ThreadLoop loop{layout.input_follows_points, step.butterflies,           step.points, step.butterflies,
                      step.threads_per_butterfly,  i >= choice.radices.size(), share};
      loops.push_back(loop);
      arithmetic += step_instructions(steps, i) * share * walk.lanes(loop) / step.threads_per_butterfly;
      loop.run = step.stride;
      loop.is_on_the_way_back = i + 1 >= choice.radices.size() && i + 1 < steps.steps.size();
      loops.push_back(loop);
    }
    if (pairs_output(kind, halved) && steps.method != CoreMethod::mirrored) {
      loops.insert(loops.end(), 2, pairs(layout.input_follows_points));
    }
  }
  if (layout.sorts_output || (list.program && !list.program->transforms_after)) {
    loops.insert(loops.end(), 2, {layout.input_follows_points, core, 1, core});
  }
  loops.end()[-2].follows_points = loops.back().follows_points = layout.output_follows_points;

  const Views& segments = list.groups.front().segments;
  // The arrays of a Program that has no fields on one side are taken to lie as the other side does.
  const LineSide& stored = list.output.segments > 0 ? list.output : list.input;
  stores = walk.global(loops.back(), stored, segments[list.output.segments > 0 ? list.input.segments : 0]);
  for (std::size_t i = 1; i + 1 < loops.size(); ++i) {
    bank_passes += loops[i].share * walk.bank_passes(loops[i]);
  }
}

}  // namespace dtfft::detail
