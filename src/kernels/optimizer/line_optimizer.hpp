#pragma once

#include <array>
#include <dtfft/report.hpp>
#include <vector>

#include "kernels/optimizer/line_candidates.hpp"

// The block optimizer's model of the line kernel. line_traffic.cpp finds the traffic by following the addresses of
// a tile's threads.
namespace dtfft::detail {

constexpr std::array line_term_names{
    "occupancy",  // Few bytes in flight on a multiprocessor.
    "warps",      // Much arithmetic for few resident warps.
    "balance",    // Warps that are partly empty, or that the four schedulers cannot share evenly.
    "idle",       // Threads that have nothing to store, where no other block fills in.
    "setup",      // Few bytes for each thread, which has to find its line all the same.
    "registers",  // Values that take most of a thread's registers.
    "spills",     // Values that take more than all of them.
    "banks",      // Passes over the banks of shared memory.
    "stalls",     // The same, where no other block fills in.
    "sectors",    // Stores that touch more 32-byte sectors than they fill.
    "requests",   // The same for 128-byte lines.
    "locality",   // Narrow tiles along z, whose rows lie in many pages.
    "cache",      // Little L1 for the loads in flight.
};

/// A penalty for each of `line_term_names`, or the weights of those.
using LineTerms = std::array<double, line_term_names.size()>;

/// `line_fit benchmarks/kernels/line_sweep.txt` refines them.
constexpr LineTerms fitted_line_weights{0.100, 0.055, 0.120, 0.220, 0.020, 0.230, 0.380,
                                        0.048, 0.120, 0.530, 0.050, 0.195, 0.340};

LineTerms line_terms(const LineList& list, const LineChoice& choice, const GpuProfile& gpu);

/// The speed that the terms predict, over that of a kernel without penalties.
double line_score(const LineTerms& terms, const LineTerms& weights = fitted_line_weights);

struct RankedLineKernel {
  LineChoice choice;
  LineTerms terms{};
  double score = 0;
};

/// The radices that a length gets unless kernels are measured. They depend on the kind, the precision and the axis, but
/// not on where the lines lie or on how many there are, so neither do the bits of the result.
std::vector<int> default_radices(const LineList& list, const GpuProfile& gpu);

/// The candidates with the default radices, the best first.
std::vector<RankedLineKernel> rank_default_line_kernels(const LineList& list, const GpuProfile& gpu);

/// The first of those, and then all other candidates, the best first.
std::vector<RankedLineKernel> rank_line_kernels(const LineList& list, const GpuProfile& gpu);

std::vector<KernelCandidate> explain_line_kernels(const LineList& list, const GpuProfile& gpu);

}  // namespace dtfft::detail
