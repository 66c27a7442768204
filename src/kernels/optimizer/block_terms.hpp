#pragma once

#include <array>

#include "kernels/copy/copy_launch.hpp"
#include "kernels/optimizer/named_terms.hpp"
#include "runtime/gpu/gpu_profile.hpp"

// The terms of a Copy kernel's score.
namespace dtfft::detail {

/// The merits of a Copy kernel, each from 0 to 1, or the weights of those.
struct CopyTerms {
  double occupancy =
      0;  ///< Resident threads, as threads, blocks, shared memory and registers allow. Half the most is ideal.
  double coalescing = 0;  ///< Useful bytes per byte of the sectors touched. Stores count three times as much as loads.
  double banks = 0;     ///< The fewest passes over the banks of shared memory, over those that a warp's addresses take.
  double warps = 0;     ///< How much of a warp one row of the tile fills.
  double pressure = 0;  ///< Bytes in flight per multiprocessor, over those that hide the latency of memory or of L2.
  double edges = 0;     ///< Threads that are not idle in partial tiles, over all Copies.
  double parallelism = 0;  ///< Blocks per multiprocessor.
  double dispatch = 0;     ///< Whether a block moves enough to cover the time that it takes to start one.
  double locality = 0;     ///< Few bytes per thread, which keeps the running blocks close together in memory.
};

constexpr auto all_copy_terms = std::to_array<NamedTerm<CopyTerms>>({
    {"occupancy", &CopyTerms::occupancy},
    {"coalescing", &CopyTerms::coalescing},
    {"banks", &CopyTerms::banks},
    {"warps", &CopyTerms::warps},
    {"pressure", &CopyTerms::pressure},
    {"edges", &CopyTerms::edges},
    {"parallelism", &CopyTerms::parallelism},
    {"dispatch", &CopyTerms::dispatch},
    {"locality", &CopyTerms::locality},
});

/// As `kernel_fit benchmarks/kernels/sweep.txt` prints them.
constexpr CopyTerms fitted_weights{
    .occupancy = 0.010,
    .coalescing = 0.260,
    .banks = 0.030,
    .warps = 0.034,
    .pressure = 0.354,
    .edges = 0.010,
    .parallelism = 0.010,
    .dispatch = 0.074,
    .locality = 0.218,
};

/// Whether source and target do.
bool fits_l2(const CopyList& list, const GpuProfile& gpu);

CopyTerms terms_of(const CopyList& list, const KernelChoice& choice, const GpuProfile& gpu);
double score_of(const CopyTerms& terms, const CopyTerms& weights);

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
