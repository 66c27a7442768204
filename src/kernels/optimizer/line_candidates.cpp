#include "kernels/optimizer/line_candidates.hpp"

#include <fmt/core.h>

#include <functional>
#include <numeric>
#include <set>

#include "kernels/optimizer/block_terms.hpp"
#include "kernels/pointwise/program_size.hpp"

namespace dtfft::detail {
namespace {

constexpr int most_registers = 255;

/// For addresses, indices and the twiddle factors in flight. With fewer, most kernels spill.
constexpr int other_registers = 32;

int most_values(Precision precision) { return precision == Precision::float32 ? largest_radix : 32; }

/// Appends all ways to finish `radices` in `steps` more, none larger than the one before.
void factorise(int rest, int steps, int largest, std::vector<int>& radices, std::vector<std::vector<int>>& found) {
  if (steps == 0 && rest == 1) {
    found.push_back(radices);
  }
  for (int radix = std::min(largest, rest); steps > 0 && radix > 1; --radix) {
    if (rest % radix == 0) {
      radices.push_back(radix);
      factorise(rest / radix, steps - 1, radix, radices, found);
      radices.pop_back();
    }
  }
}

/// The most values that a thread of the line kernel holds in any step.
int values_per_thread(int core, const LineChoice& choice) {
  Index most = 1;
  for (const int radix : choice.radices) {
    most = std::max(most, ceil_div(core / radix, choice.threads) * radix);
  }
  return static_cast<int>(most);
}

std::set<int> thread_candidates(int core, Precision precision, const std::vector<int>& radices) {
  std::set<int> found;
  for (const int radix : radices) {
    for (int rounds = 1; rounds <= 4; ++rounds) {
      const auto threads = static_cast<int>(ceil_div(core / radix, rounds));
      const int values = values_per_thread(core, {radices, threads});
      // The compiler puts a round that some threads skip after the others' arithmetic, so its loads would start late.
      const int first_items = core / radices[0];
      const bool loads_at_once = first_items <= threads || first_items % threads == 0;
      const bool is_even = values <= most_values(precision) && values * threads <= core * 5 / 4;
      if (values == std::ranges::max(radices) || (is_even && loads_at_once)) {
        found.insert(threads);
      }
    }
  }
  return found;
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

std::vector<LineChoice> candidates_with(const LineList& list, const std::vector<int>& radices, int fields,
                                        const GpuProfile& gpu) {
  std::vector<LineChoice> candidates;
  const std::set<int> thread_counts = list.method == LineMethod::turn
                                          ? turn_thread_candidates(list, radices, gpu)
                                          : thread_candidates(list.core(), list.precision, radices);
  for (const int threads : thread_counts) {
    for (const int lines : tile_candidates(list, threads, fields, gpu)) {
      LineChoice choice{radices, threads, lines};
      if (!why_not(list, choice, gpu).empty()) {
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

bool has_radices(Index length) {
  for (int prime = 2; prime <= largest_prime_radix; ++prime) {
    while (length % prime == 0) {
      length /= prime;
    }
  }
  return length == 1;
}

bool fits_a_block(int core, int parts, Precision precision, const GpuProfile& gpu) {
  if (core * parts <= gpu.block_threads) {
    return true;
  }
  return std::ranges::any_of(radix_candidates(core, precision), [&](const std::vector<int>& radices) {
    const std::set<int> threads = thread_candidates(core, precision, radices);
    return !threads.empty() && *threads.begin() * parts <= gpu.block_threads;
  });
}

std::string no_kernel_fits(Index length) { return fmt::format("no kernel for {} points fits a block", length); }

int value_registers(const LineList& list, const LineChoice& choice) {
  const int values =
      list.method == LineMethod::turn ? turn_values(list, choice) : values_per_thread(list.core(), choice);
  return values * list.value_bytes() / 4;
}

int registers_needed(const LineList& list, const LineChoice& choice) {
  return other_registers + program_registers(list, choice) + value_registers(list, choice);
}

std::string why_not(const LineList& list, const LineChoice& choice, const GpuProfile& gpu) {
  const double product = std::accumulate(choice.radices.begin(), choice.radices.end(), 1.0, std::multiplies());
  const bool lacks_steps = list.method == LineMethod::turn && choice.radices.size() < 2;
  if (product != list.core() || lacks_steps || std::ranges::max(choice.radices) > largest_radix ||
      choice.lines % list.parts != 0) {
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

std::vector<std::vector<int>> radix_candidates(int core, Precision precision) {
  if (core <= 8 || core == 11 || core == largest_prime_radix) {
    return {{core}};
  }
  std::vector<std::vector<int>> candidates;
  int counts = 0;
  for (int steps = 2; counts < 2 && core >> steps > 0; ++steps) {
    std::vector<int> radices;
    std::vector<std::vector<int>> found;
    factorise(core, steps, most_values(precision), radices, found);
    std::ranges::stable_sort(found, {},
                             [](const std::vector<int>& r) { return static_cast<double>(r.front()) / r.back(); });
    found.resize(std::min<std::size_t>(found.size(), 2));
    counts += found.empty() ? 0 : 1;
    for (const std::vector<int>& descending : found) {
      candidates.push_back(descending);
      if (descending.front() != descending.back()) {
        candidates.emplace_back(descending.rbegin(), descending.rend());
      }
    }
  }
  return candidates;
}

std::vector<std::vector<int>> radix_candidates(const LineList& list) {
  constexpr int most_turn_registers = 192;
  constexpr int turn_radices = 4;
  const int core = list.core();
  if (list.method != LineMethod::turn) {
    return radix_candidates(core, list.precision);
  }
  const int fitting = most_turn_registers * 4 / (list.tiles_in_block() * list.value_bytes());
  std::vector<std::vector<int>> candidates;
  int taken = 0;
  for (int last = std::max(1, std::min({fitting, most_values(list.precision), core / 2})); last > 0; --last) {
    const bool may_be_one = last == 1 && list.tiles_in_block() > 1;
    if (core % last != 0 || (++taken > turn_radices && !may_be_one)) {
      continue;
    }
    std::vector<std::vector<int>> earlier = radix_candidates(core / last, list.precision);
    if (core / last <= most_values(list.precision) && earlier.front().size() > 1) {
      earlier.push_back({core / last});
    }
    const std::size_t fewest = std::ranges::min(earlier, {}, &std::vector<int>::size).size();
    for (std::vector<int>& radices : earlier) {
      if (radices.size() <= std::max<std::size_t>(fewest, may_be_one ? 3 : 2)) {
        radices.push_back(last);
        candidates.push_back(radices);
      }
    }
  }
  return candidates;
}

std::vector<LineChoice> line_candidates(const LineList& list, const std::vector<int>& radices, const GpuProfile& gpu) {
  // A tile that has all the alternating lines moves whole sectors. Many of them fill their sectors in any tile.
  constexpr int most_fields_in_a_tile = 16;
  const int fields = list.alternating_lines <= most_fields_in_a_tile ? list.alternating_lines : 1;
  std::vector<LineChoice> candidates = candidates_with(list, radices, fields, gpu);
  return candidates.empty() ? candidates_with(list, radices, 1, gpu) : candidates;
}

}  // namespace dtfft::detail
