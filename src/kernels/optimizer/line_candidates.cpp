#include "kernels/optimizer/line_candidates.hpp"

#include <fmt/format.h>

#include <iterator>
#include <set>

#include "kernels/optimizer/block_terms.hpp"
#include "kernels/pointwise/program_size.hpp"

namespace dtfft::detail {
namespace {

constexpr int most_registers = 255;

/// For addresses, indices and the twiddle factors in flight. With fewer, most kernels spill.
constexpr int other_registers = 32;

CoreSteps steps_of(const LineList& list, const LineChoice& choice) {
  return {list.kind, list.length, choice.radices, choice.cluster};
}

/// In the turn kernel, the threads of a line fill one step's teams, and start all loads of a field at once.
std::set<int> turn_thread_candidates(const LineList& list, const std::vector<int>& radices, const GpuProfile& gpu) {
  const int loading = std::min(list.core() / radices.front(), gpu.block_threads);
  const int turning = list.core() / radices.back();
  std::set<int> found{loading, turning, static_cast<int>(ceil_div(turning, 2))};
  for (std::size_t step = 0; step + 1 < radices.size(); ++step) {
    for (int field_rounds = 1; field_rounds <= 6; ++field_rounds) {
      found.insert(list.core() / radices[step] * static_cast<int>(ceil_div(list.input.fields, field_rounds)));
    }
  }
  std::erase_if(found, [&](int threads) { return threads < loading || threads > std::max(loading, 2 * turning); });
  return found;
}

/// A thread that takes a step for several fields overlaps them. A real line's first step also loads mirrored modes.
int turn_values(const LineList& list, const LineChoice& choice) {
  int most = list.tiles_in_block() * choice.radices.back();
  for (std::size_t step = 0; step + 1 < choice.radices.size(); ++step) {
    const int radix = choice.radices[step];
    const bool overlaps = TurnShare(choice.threads, list.core() / radix, list.input.fields).field_rounds > 1;
    const int values = overlaps ? radix * 3 / 2 : radix;
    most = std::max(most, step == 0 && !is_complex(list.kind) ? values * 3 / 2 : values);
  }
  return most;
}

/// For the loads of a Program that runs in registers.
int program_registers(const LineList& list, const LineChoice& choice) {
  constexpr int most = 56;
  if (list.method != LineMethod::turn && list.method != LineMethod::by_field) {
    return 0;
  }
  const int points = list.method == LineMethod::turn ? choice.radices.back() : choice.radices.front();
  const PlacedProgram& placed = list.program.value().placed;
  const bool makes_as_much = list.method == LineMethod::by_field && placed.loaded_registers() <= list.value_bytes() / 4;
  if (has_branches(*placed.program)) {  // All of them start at once.
    return points * placed.loaded_registers();
  }
  return makes_as_much ? 0 : std::min(most, points * placed.loaded_registers());
}

/// Where threads take neighbouring lines, a row of the tile has one to eight sectors. Otherwise only the block's size
/// counts. The tiles hold a line of so many `fields`, or several.
std::set<int> tile_candidates(const LineList& list, int threads, int fields, const GpuProfile& gpu) {
  const bool follows_points = list.input.points_are_nearest && list.output.points_are_nearest;
  const int word_bytes = is_complex(list.kind) ? list.value_bytes() : list.value_bytes() / 2;
  std::set<int> found;
  const int fewest = list.parts * fields;
  for (int lines = fewest; lines * threads <= gpu.block_threads; lines *= 2) {
    const int block = lines * threads;
    const bool fills_warps = block >= 2 * gpu.warp - gpu.warp / 4;
    const bool is_small = lines == fewest || block <= 8 * gpu.warp;
    if (fills_warps && (is_small || (!follows_points && lines * word_bytes <= 256))) {
      found.insert(lines);
    }
  }
  found.insert(fewest);
  return found;
}

/// Each of the n blocks of a cluster has every n-th point, so the lines must lie side by side.
bool can_share_a_tile(const LineList& list, const std::vector<int>& radices, int cluster, const GpuProfile& gpu) {
  return list.method == LineMethod::plain && !list.input.points_are_nearest && !list.output.points_are_nearest &&
         can_form_clusters(shape_of(list), radices, cluster, gpu);
}

/// One block alone, and the two largest clusters that there are.
std::vector<int> cluster_candidates(const LineList& list, const std::vector<int>& radices, const GpuProfile& gpu) {
  std::vector<int> found{1};
  for (int cluster = largest_cluster; cluster > 1 && found.size() < 3; --cluster) {
    if (can_share_a_tile(list, radices, cluster, gpu)) {
      found.push_back(cluster);
    }
  }
  return found;
}

/// Along x, a warp that ends one mirrored line and begins the next is slower than one with idle lanes, as long as the
/// busy ones move doubles and are the majority.
bool takes_a_warp_alone(const LineList& list, const std::vector<int>& radices, int threads, const GpuProfile& gpu) {
  return core_method(list.kind, list.length, radices) == CoreMethod::mirrored && list.precision == Precision::float64 &&
         list.input.points_are_nearest && list.output.points_are_nearest && list.parts == 1 && threads > gpu.warp / 2 &&
         threads < gpu.warp;
}

std::vector<LineChoice> candidates_with(const LineList& list, const std::vector<int>& radices, int fields, int cluster,
                                        const GpuProfile& gpu) {
  std::vector<LineChoice> candidates;
  const std::set<int> thread_counts =
      list.method == LineMethod::turn ? turn_thread_candidates(list, radices, gpu)
                                      : thread_candidates({list.kind, list.length, radices, cluster}, list.precision);
  for (const int threads : thread_counts) {
    const bool is_alone = fields == 1 && takes_a_warp_alone(list, radices, threads, gpu);
    for (const int lines : is_alone ? std::set{1} : tile_candidates(list, threads, fields, gpu)) {
      LineChoice choice{radices, threads, lines, 1, cluster};
      const bool is_narrow = cluster > 1 && lines * list.value_bytes() < narrowest_cluster_row_bytes;
      if (is_narrow || !why_not(list, choice, gpu).empty()) {
        continue;
      }
      const int shared = TileLayout(list, choice).shared_bytes;
      const int needed = std::min(most_registers, registers_needed(list, choice));
      // Fewer blocks than fit have more registers, and leave more of L1 for the loads in flight.
      std::set<int> residents;
      for (const int registers : {needed, std::min(most_registers, needed * 4 / 3)}) {
        for (const int claimed : {shared, shared * 7 / 5}) {
          residents.insert(std::max(1, resident_blocks(gpu, choice.block_threads(), claimed, registers)));
        }
      }
      for (const int resident : residents) {
        choice.resident = resident;
        candidates.push_back(choice);
      }
    }
  }
  return candidates;
}

}  // namespace

std::string no_kernel_fits(Index length) { return fmt::format("no kernel for {} points fits a block", length); }

int value_registers(const LineList& list, const LineChoice& choice) {
  const int values = list.method == LineMethod::turn ? turn_values(list, choice)
                                                     : values_per_thread(steps_of(list, choice), choice.threads);
  return values * list.value_bytes() / 4;
}

int registers_needed(const LineList& list, const LineChoice& choice) {
  return other_registers + program_registers(list, choice) + value_registers(list, choice);
}

std::string why_not(const LineList& list, const LineChoice& choice, const GpuProfile& gpu) {
  const bool can_turn = choice.radices.size() > 1 && std::ranges::max(choice.radices) <= largest_radix &&
                        core_method(list.kind, list.length, choice.radices) == CoreMethod::direct;
  if (!can_transform(list.kind, list.length, choice.radices) || (list.method == LineMethod::turn && !can_turn) ||
      choice.lines % list.parts != 0 ||
      (choice.cluster > 1 && !can_share_a_tile(list, choice.radices, choice.cluster, gpu))) {
    return "it is for other lines";
  }
  const int shared = TileLayout(list, choice).shared_bytes;
  if (choice.block_threads() > gpu.block_threads || shared > gpu.most_shared_bytes()) {
    return fmt::format("it needs {} threads and {} bytes of shared memory, but a block has at most {} and {}",
                       choice.block_threads(), shared, gpu.block_threads, gpu.most_shared_bytes());
  }
  const bool fits = resident_blocks(gpu, choice.block_threads(), shared, other_registers) >= choice.resident;
  return fits ? "" : "so many of its blocks do not fit a multiprocessor";
}

std::vector<LineChoice> line_candidates(const LineList& list, const std::vector<int>& radices, const GpuProfile& gpu) {
  // A tile that has all the alternating lines moves whole sectors. Many of them fill their sectors in any tile.
  constexpr int most_fields_in_a_tile = 16;
  const int fields = list.alternating_lines <= most_fields_in_a_tile ? list.alternating_lines : 1;
  std::vector<LineChoice> candidates;
  for (const int cluster : cluster_candidates(list, radices, gpu)) {
    std::ranges::move(candidates_with(list, radices, fields, cluster, gpu), std::back_inserter(candidates));
  }
  return candidates.empty() ? candidates_with(list, radices, 1, 1, gpu) : candidates;
}

}  // namespace dtfft::detail
