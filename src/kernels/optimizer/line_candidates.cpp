#include "kernels/optimizer/line_candidates.hpp"

#include <fmt/core.h>

#include <functional>
#include <numeric>
#include <set>

#include "kernels/optimizer/block_terms.hpp"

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
  for (const int threads : thread_candidates(list.core(), list.precision, radices)) {
    for (const int lines : tile_candidates(list, threads, fields, gpu)) {
      LineChoice choice{radices, threads, lines};
      if (!why_not(list, choice, gpu).empty()) {
        continue;
      }
      const int shared = TileLayout(list, choice).shared_bytes;
      const int needed = registers_needed(list, choice);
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

int values_per_thread(int core, const LineChoice& choice) {
  Index most = 1;
  for (const int radix : choice.radices) {
    most = std::max(most, ceil_div(core / radix, choice.threads) * radix);
  }
  return static_cast<int>(most);
}

int registers_needed(const LineList& list, const LineChoice& choice) {
  const int multiplier_registers = list.second_kind ? 56 : 0;
  return other_registers + multiplier_registers + values_per_thread(list.core(), choice) * list.value_bytes() / 4;
}

std::string why_not(const LineList& list, const LineChoice& choice, const GpuProfile& gpu) {
  const double product = std::accumulate(choice.radices.begin(), choice.radices.end(), 1.0, std::multiplies());
  if (product != list.core() || std::ranges::max(choice.radices) > largest_radix || choice.lines % list.parts != 0) {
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

std::vector<LineChoice> line_candidates(const LineList& list, const std::vector<int>& radices, const GpuProfile& gpu) {
  // A tile that has all the alternating lines moves whole sectors. Many of them fill their sectors in any tile.
  constexpr int most_fields_in_a_tile = 16;
  const int fields = list.alternating_lines <= most_fields_in_a_tile ? list.alternating_lines : 1;
  std::vector<LineChoice> candidates = candidates_with(list, radices, fields, gpu);
  return candidates.empty() ? candidates_with(list, radices, 1, gpu) : candidates;
}

}  // namespace dtfft::detail
