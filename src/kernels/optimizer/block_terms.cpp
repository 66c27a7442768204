#include "kernels/optimizer/block_terms.hpp"

#include <cmath>
#include <numeric>

namespace dtfft::detail {
namespace {

constexpr int bank_count = 32;
constexpr int bank_bytes = 4;
constexpr double ideal_occupancy = 0.5;  // More buys a copy nothing.
constexpr double store_share = 0.75;
constexpr int most_held_in_rows = 4;  // As in copy.cuh.

// The knees of the curves in the fitted half of benchmarks/kernels/sweep.txt.
constexpr double memory_latency_bytes = 19 << 10;  // In flight per multiprocessor, to hide the latency of memory.
constexpr double l2_latency_bytes = 10 << 10;
constexpr double dispatch_bytes = 1250;  // What a multiprocessor could move in the time that it takes to start a block.
constexpr double long_thread_bytes = 512;

/// Like min(1, x), but a limit is felt a little before it is reached.
double saturation(double x) { return x / std::cbrt(1 + x * x * x); }

/// Useful bytes per byte of the sectors touched, when rows are moved in runs of `run` elements.
double sector_use(const Location& location, int axis, Index run, int element_bytes, bool skewed) {
  if (std::abs(location.stride[axis]) != 1) {
    return static_cast<double>(element_bytes) / sector_bytes;
  }
  Index aligned = std::gcd(location.offset, Index{sector_bytes / element_bytes});
  for (int other = 0; other < axis_count; ++other) {
    aligned = std::gcd(aligned, other == axis ? run : location.stride[other]);
  }
  const auto useful = static_cast<double>(run * element_bytes);
  return skewed ? 1 : useful / (useful + static_cast<double>(sector_bytes - aligned * element_bytes));
}

/// Sums over all the Copies of a launch.
struct Totals {
  double blocks = 0;
  double coalesced_elements = 0;
};

Totals totals_of(const CopyList& list, const KernelShape& shape) {
  const int bytes = list.element.bytes();
  const Index area = Index{shape.choice.tile} * shape.choice.tile * shape.unit;
  Totals totals;
  for (const Copy& nest : list.nests) {
    const Part part = make_part(nest, shape);
    const int read_axis = part.staged;
    const Index written = std::min(nest.count[0], part.staged ? shape.length : area);
    const Index read = part.staged ? std::min(nest.count[1], area / shape.length) : written;
    const double use = store_share * sector_use(nest.to, 0, written, bytes, shape.skew > 1) +
                       (1 - store_share) * sector_use(nest.from, read_axis, read, bytes, false);
    totals.blocks += part.tiles;
    totals.coalesced_elements += use * static_cast<double>(product(nest.count));
  }
  return totals;
}

}  // namespace

bool fits_l2(const CopyList& list, const GpuProfile& gpu) { return 2 * list.bytes() <= gpu.l2_bytes; }

int resident_blocks(const GpuProfile& gpu, int threads, int shared_bytes, int registers_per_thread) {
  // Registers go to warps in lots of 256, from four equal files; shared memory goes to blocks in lots of 128 bytes.
  const Index warps = ceil_div(threads, gpu.warp);
  const Index by_registers = gpu.registers / 4 / round_up(Index{registers_per_thread} * gpu.warp, 256) * 4 / warps;
  const Index by_shared = gpu.shared_bytes / round_up(std::max(shared_bytes + gpu.reserved_shared_bytes, 1), 128);
  return static_cast<int>(std::min({Index{gpu.blocks}, gpu.threads / gpu.warp / warps, by_registers, by_shared}));
}

BankPasses bank_passes(const KernelShape& shape, int element_bytes, int warp) {
  const int tile = shape.choice.tile;
  const int width = tile * tile / shape.length;
  // Wide elements are served in phases of 128 bytes, and only the threads of one phase can conflict.
  const int phase = std::min(warp, bank_count * bank_bytes / element_bytes);
  const auto passes = [&](auto number_of) {
    int total = 0;
    for (int first = 0; first < warp; first += phase) {
      std::array<int, bank_count> uses{};
      for (int thread = first; thread < first + phase; ++thread) {
        const int n = number_of(thread);
        ++uses[(n + n / tile * shape.choice.padding) * (element_bytes / bank_bytes) % bank_count];
      }
      total += *std::max_element(uses.begin(), uses.end());
    }
    return static_cast<double>(total * phase) / warp;
  };
  return {passes([](int thread) { return thread; }),
          passes([&](int thread) { return thread % shape.length * width + thread / shape.length; })};
}

CopyTerms terms_of(const CopyList& list, const KernelChoice& choice, const GpuProfile& gpu) {
  if (list.nests.empty()) {
    return {};
  }
  const KernelShape shape = fitted_shape(list, choice);
  const Totals totals = totals_of(list, shape);
  const int unit_bytes = shape.unit * list.element.bytes();
  const int each = choice.tile / choice.rows;
  const int thread_bytes = each * unit_bytes;
  const int held_bytes = shape.stages ? thread_bytes : std::min(each, most_held_in_rows) * unit_bytes;
  const int registers = std::max(32, 8 + held_bytes / 4);
  const int resident =
      resident_blocks(gpu, choice.threads(), shape.stages ? choice.shared_bytes(unit_bytes) : 0, registers);
  const double block_bytes = static_cast<double>(list.bytes()) / totals.blocks;
  const double busy = block_bytes / (choice.threads() * thread_bytes);
  const double blocks_each = totals.blocks / gpu.multiprocessors;
  const double in_flight = busy * resident * choice.threads() * held_bytes;
  const BankPasses passes = shape.stages ? bank_passes(shape, unit_bytes, gpu.warp) : BankPasses{};
  return {.occupancy = std::min(1.0, resident * choice.threads() / ideal_occupancy / gpu.threads),
          .coalescing = totals.coalesced_elements / static_cast<double>(list.elements),
          .banks = 2 / (passes.write + passes.read),
          .warps = shape.stages ? std::min(1.0, static_cast<double>(shape.length) / gpu.warp) : 1,
          .pressure = saturation(in_flight / (fits_l2(list, gpu) ? l2_latency_bytes : memory_latency_bytes)),
          .edges = busy,
          .parallelism = blocks_each / (blocks_each + 1),  // The last blocks leave the other multiprocessors waiting.
          .dispatch = std::min(1.0, block_bytes / dispatch_bytes),
          .locality = long_thread_bytes / (long_thread_bytes + thread_bytes)};
}

double score_of(const CopyTerms& terms, const CopyTerms& weights) {
  return weighted_sum(all_copy_terms, terms, weights);
}

}  // namespace dtfft::detail
