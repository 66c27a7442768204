#include "kernels/optimizer/radix_candidates.hpp"

#include <algorithm>
#include <iterator>
#include <limits>
#include <map>

#include "kernels/fft/gpu/tile_layout.hpp"
#include "kernels/optimizer/line_traffic.hpp"

namespace dtfft::detail {
namespace {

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

/// For a length without a prime that takes two threads.
std::vector<std::vector<int>> factorings(int core, Precision precision) {
  if (core <= 8 || is_prime(core)) {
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

/// Beside other steps, a short length may also be one radix.
std::vector<std::vector<int>> factorings_or_whole(int length, Precision precision) {
  std::vector<std::vector<int>> candidates = factorings(length, precision);
  if (length <= most_values(precision) && candidates.front().size() > 1) {
    candidates.push_back({length});
  }
  return candidates;
}

/// The primes that take two threads come first, where no twiddle factors have to be applied by both. They leave their
/// results in shared memory, so another step follows them, if only one of radix 1.
std::vector<std::vector<int>> direct_radices(int core, Precision precision) {
  std::vector<int> large;
  for (int prime = largest_prime_radix; prime > largest_whole_prime; --prime) {
    for (; is_prime(prime) && core % prime == 0; core /= prime) {
      large.push_back(prime);
    }
  }
  if (large.empty()) {
    return factorings(core, precision);
  }
  std::vector<std::vector<int>> candidates = factorings_or_whole(core, precision);
  for (std::vector<int>& radices : candidates) {
    radices.insert(radices.begin(), large.begin(), large.end());
  }
  return candidates;
}

/// About the instructions that the threads of a line take in all, with those of the idle ones.
double rough_work(const LineShape& shape, const std::vector<int>& radices) {
  constexpr double exchange_instructions = 10;
  const CoreSteps core(shape.kind, shape.length, radices);
  double least = std::numeric_limits<double>::infinity();
  for (const int threads : thread_candidates(core, shape.precision)) {
    double work = 0;
    for (std::size_t i = 0; i < core.steps.size(); ++i) {
      const auto points = static_cast<double>(round_up(core.steps[i].items(), threads) * core.steps[i].points);
      work += points * (step_instructions(core, i) + exchange_instructions);
    }
    least = std::min(least, work);
  }
  return least;
}

/// For each number of steps, the few candidates with the least work.
std::vector<std::vector<int>> cheapest(const LineShape& shape, const std::vector<std::vector<int>>& candidates) {
  constexpr int kept = 3;
  constexpr double most_over_the_least = 1.5;
  std::multimap<double, const std::vector<int>*> by_work;
  for (const std::vector<int>& radices : candidates) {
    by_work.emplace(rough_work(shape, radices), &radices);
  }
  std::map<std::size_t, int> taken;
  std::vector<std::vector<int>> found;
  for (const auto& [work, radices] : by_work) {
    if (work <= most_over_the_least * by_work.begin()->first && ++taken[radices->size()] <= kept) {
      found.push_back(*radices);
    }
  }
  return found;
}

std::vector<std::vector<int>> convolution_radices(const LineShape& shape) {
  constexpr int largest_prime = 7;
  const int least = shortest_convolution(core_length(shape.kind, shape.length));
  std::vector<std::vector<int>> candidates;
  for (int points = least; points <= least * 4 / 3; points += 2) {
    if (has_factors_up_to(largest_prime, points)) {
      std::ranges::move(factorings(points, shape.precision), std::back_inserter(candidates));
    }
  }
  return cheapest(shape, candidates);
}

}  // namespace

std::vector<std::vector<int>> mirrored_radices(const LineShape& shape) {
  if (shape.kind != LineKind::dct1 && shape.kind != LineKind::dst1) {
    return {};
  }
  const int period = extended_length(shape.kind, shape.length);
  std::vector<std::vector<int>> candidates;
  for (int height = 2; height <= 2 * most_values(shape.precision) && height < period; height += 2) {
    const std::vector radices{height, period / height};
    if (period % height != 0 || !can_transform(shape.kind, shape.length, radices)) {
      continue;
    }
    const int row_values = CoreSteps(shape.kind, shape.length, radices).steps.back().values;
    if (is_prime(radices.back()) || row_values <= most_values(shape.precision) + 1) {
      candidates.push_back(radices);
    }
  }
  return cheapest(shape, candidates);
}

std::vector<std::vector<int>> radix_candidates(const LineShape& shape) {
  // So short a line of a large prime has few threads. Along x, they load too little of it at a time.
  constexpr int longest_with_few_threads = 2 * largest_prime_radix;
  const int core = core_length(shape.kind, shape.length);
  if (!has_factors_up_to(largest_prime_radix, core)) {
    return convolution_radices(shape);
  }
  std::vector<std::vector<int>> candidates = direct_radices(core, shape.precision);
  std::ranges::move(mirrored_radices(shape), std::back_inserter(candidates));
  if (core <= longest_with_few_threads && !has_factors_up_to(largest_whole_prime, core)) {
    std::ranges::move(convolution_radices(shape), std::back_inserter(candidates));
  }
  return candidates;
}

std::vector<std::vector<int>> radix_candidates(const LineList& list) {
  constexpr int most_turn_registers = 192;
  constexpr int turn_radices = 4;
  const int core = list.core();
  if (list.method != LineMethod::turn) {
    return radix_candidates(shape_of(list));
  }
  const int fitting = most_turn_registers * 4 / (list.tiles_in_block() * list.value_bytes());
  std::vector<std::vector<int>> candidates;
  int taken = 0;
  for (int last = std::max(1, std::min({fitting, most_values(list.precision), core / 2})); last > 0; --last) {
    const bool may_be_one = last == 1 && list.tiles_in_block() > 1;
    if (core % last != 0 || (++taken > turn_radices && !may_be_one)) {
      continue;
    }
    std::vector<std::vector<int>> earlier = factorings_or_whole(core / last, list.precision);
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

int values_per_thread(const CoreSteps& core, int threads) {
  Index most = 1;
  for (const CoreStep& step : core.steps) {
    most = std::max(most, ceil_div(step.items(), threads) * step.values);
  }
  return static_cast<int>(most);
}

std::set<int> thread_candidates(const CoreSteps& core, Precision precision) {
  const CoreStep& largest = *std::ranges::max_element(core.steps, {}, &CoreStep::values);
  std::set<int> found;
  for (const CoreStep& step : core.steps) {
    for (int rounds = 1; rounds <= 4; ++rounds) {
      const auto threads = static_cast<int>(ceil_div(step.items(), rounds));
      const int values = values_per_thread(core, threads);
      // The compiler puts a round that some threads skip after the others' arithmetic, so its loads would start late.
      const int first_items = core.steps[0].items();
      const bool loads_at_once = first_items <= threads || first_items % threads == 0;
      const bool is_even = values <= most_values(precision) && values * threads <= core.slots * 5 / 4;
      if (values == largest.values || (is_even && loads_at_once)) {
        found.insert(threads);
      }
    }
  }
  // The step of a large prime takes most of the time, so few threads should be idle in it.
  const CoreStep& slowest = *std::ranges::max_element(core.steps, {}, &CoreStep::radix);
  if (threads_per_butterfly(slowest.radix) > 1) {
    if (values_per_thread(core, slowest.items()) <= std::max(most_values(precision), largest.values * 5 / 4)) {
      found.insert(slowest.items());
    }
    found.erase(found.upper_bound(std::max(*found.begin(), slowest.items() * 3 / 2)), found.end());
  }
  return found;
}

bool fits_a_block(const LineShape& shape, const std::vector<int>& radices, const GpuProfile& gpu) {
  const CoreSteps core(shape.kind, shape.length, radices);
  const auto gaps_after = [&](int run) { return run % 2 == 0 ? core.slots / run : 0; };
  const int gaps = std::max(gaps_after(core.steps[0].points),
                            core.method == CoreMethod::convolution ? gaps_after(radices.back()) : 0);
  const int line_bytes = (core.slots + gaps + 1) * Element{shape.precision, true}.bytes() + bank_row_bytes;
  return *thread_candidates(core, shape.precision).begin() * shape.parts <= gpu.block_threads &&
         Index{line_bytes} * shape.parts * shape.tiles <= gpu.most_shared_bytes();
}

bool can_form_clusters(const LineShape& shape, const std::vector<int>& radices, int blocks, const GpuProfile& gpu) {
  constexpr int shortest_line = 1000;  // One block holds a wide enough tile of shorter ones.
  // A small GPU, or a slice of one, may lack a group of multiprocessors that holds the largest cluster.
  const bool has_clusters = gpu.capability >= 90 && gpu.multiprocessors >= 64;
  const auto takes_one_thread = [](int radix) { return threads_per_butterfly(radix) == 1; };
  return has_clusters && shape.length >= shortest_line && blocks <= largest_cluster && is_complex(shape.kind) &&
         core_method(shape.kind, shape.length, radices) == CoreMethod::direct && radices.size() > 1 &&
         radices[0] % blocks == 0 && std::ranges::all_of(radices, takes_one_thread);
}

bool has_a_cluster_kernel(const LineShape& shape, const GpuProfile& gpu) {
  const int lines = narrowest_cluster_row_bytes / Element{shape.precision, true}.bytes();
  for (const std::vector<int>& radices : radix_candidates(shape)) {
    for (int blocks = 2; blocks <= largest_cluster; ++blocks) {
      if (can_form_clusters(shape, radices, blocks, gpu) && fits_a_block(shape, radices, gpu) &&
          shape.length / blocks * narrowest_cluster_row_bytes <= gpu.most_shared_bytes() &&
          *thread_candidates({shape.kind, shape.length, radices, blocks}, shape.precision).begin() * lines <=
              gpu.block_threads) {
        return true;
      }
    }
  }
  return false;
}

bool has_a_kernel(const LineShape& shape, const GpuProfile& gpu) {
  // Planning asks again for every Schedule that it weighs.
  thread_local std::map<std::pair<LineShape, GpuProfile>, bool> known;
  const auto [entry, is_new] = known.try_emplace({shape, gpu});
  if (is_new) {
    const auto fits = [&](const std::vector<int>& radices) { return fits_a_block(shape, radices, gpu); };
    entry->second = std::ranges::any_of(radix_candidates(shape), fits);
  }
  return entry->second;
}

}  // namespace dtfft::detail
