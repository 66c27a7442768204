#pragma once

#include <array>

#include "kernels/copy/copy_launch.hpp"
#include "runtime/gpu/gpu_profile.hpp"

// The terms of a Copy kernel's score.
namespace dtfft::detail {

constexpr std::array term_names{
    "occupancy",    // Resident threads, as threads, blocks, shared memory and registers allow. Half the most is ideal.
    "coalescing",   // Useful bytes per byte of the sectors touched. Stores count three times as much as loads.
    "banks",        // The fewest passes over the banks of shared memory, over those that a warp's addresses take.
    "warps",        // How much of a warp one row of the tile fills.
    "pressure",     // Bytes in flight per multiprocessor, over those that hide the latency of memory or of L2.
    "edges",        // Threads that are not idle in partial tiles, over all Copies.
    "parallelism",  // Blocks per multiprocessor.
    "dispatch",     // Whether a block moves enough to cover the time that it takes to start one.
    "locality",     // Few bytes per thread, which keeps the running blocks close together in memory.
};

/// A value from 0 to 1 for each of `term_names`, or the weights of those.
using Terms = std::array<double, term_names.size()>;

/// As `kernel_fit benchmarks/kernels/sweep.txt` prints them.
constexpr Terms fitted_weights{0.010, 0.260, 0.030, 0.034, 0.354, 0.010, 0.010, 0.074, 0.218};

/// Whether source and target do.
bool fits_l2(const CopyList& list, const GpuProfile& gpu);

Terms terms_of(const CopyList& list, const KernelChoice& choice, const GpuProfile& gpu);
double score_of(const Terms& terms, const Terms& weights);

/// The blocks that one multiprocessor holds at a time.
int resident_blocks(const GpuProfile& gpu, int threads, int shared_bytes, int registers_per_thread);

/// The passes over the banks that one warp's write to a staged tile, and its read, take, over the fewest possible.
/// Nsight Compute agrees to 6% for square tiles, and counts up to four times fewer for tiles that are four wide.
struct BankPasses {
  double write = 1;
  double read = 1;
};
BankPasses bank_passes(const KernelShape& shape, int element_bytes, int warp);

}  // namespace dtfft::detail
