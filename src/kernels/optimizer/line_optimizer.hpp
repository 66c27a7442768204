#pragma once

#include <array>
#include <dtfft/report.hpp>
#include <vector>

#include "kernels/optimizer/line_candidates.hpp"
#include "kernels/optimizer/named_terms.hpp"

// The block optimizer's model of the line kernel. line_traffic.cpp finds the traffic by following the addresses of
// a tile's threads.
namespace dtfft::detail {

/// The penalties of a line kernel, or the weights of those.
struct LineTerms {
  double occupancy = 0;  ///< Few bytes in flight on a multiprocessor.
  double warps = 0;      ///< Much arithmetic for few resident warps.
  double balance = 0;    ///< Warps that are partly empty, or that the four schedulers cannot share evenly.
  double idle = 0;       ///< Threads that have nothing to store, where no other block fills in.
                         ///< In the turn kernel, all instructions, with those of idle lanes.
  double setup = 0;      ///< Few bytes for each thread, which has to find its line all the same.
  double registers = 0;  ///< Values that take most of a thread's registers.
  double spills = 0;     ///< Values that take more than all of them.
  double banks = 0;      ///< Passes over the banks of shared memory.
  double stalls = 0;     ///< The same, where no other block fills in.
  double sectors = 0;    ///< Stores that touch more 32-byte sectors than they fill.
  double requests = 0;   ///< The same for 128-byte lines.
  double locality = 0;   ///< Narrow tiles along z, whose rows lie in many pages.
  double cache = 0;      ///< Little L1 for the loads in flight. The turn kernel needs none for contiguous lines.
  double code = 0;       ///< Many values that a thread of the turn kernel takes one after another.
};

constexpr auto all_line_terms = std::to_array<NamedTerm<LineTerms>>({
    {"occupancy", &LineTerms::occupancy},
    {"warps", &LineTerms::warps},
    {"balance", &LineTerms::balance},
    {"idle", &LineTerms::idle},
    {"setup", &LineTerms::setup},
    {"registers", &LineTerms::registers},
    {"spills", &LineTerms::spills},
    {"banks", &LineTerms::banks},
    {"stalls", &LineTerms::stalls},
    {"sectors", &LineTerms::sectors},
    {"requests", &LineTerms::requests},
    {"locality", &LineTerms::locality},
    {"cache", &LineTerms::cache},
    {"code", &LineTerms::code},
});

/// `line_fit benchmarks/kernels/line_sweep.txt` refines them.
constexpr LineTerms fitted_line_weights{
    .occupancy = 0.100,
    .warps = 0.055,
    .balance = 0.120,
    .idle = 0.220,
    .setup = 0.020,
    .registers = 0.230,
    .spills = 0.380,
    .banks = 0.048,
    .stalls = 0.120,
    .sectors = 0.530,
    .requests = 0.050,
    .locality = 0.195,
    .cache = 0.340,
};

/// The same for the turn kernel, from turn_sweep.txt.
constexpr LineTerms fitted_turn_weights{
    .occupancy = 0.047,
    .warps = 0.292,
    .balance = 0.185,
    .idle = 0.171,
    .setup = 0.004,
    .registers = 0.102,
    .spills = 0.259,
    .banks = 0.133,
    .stalls = 0.110,
    .sectors = 0.664,
    .requests = 0.000,
    .locality = 0.133,
    .cache = 0.534,
    .code = 0.042,
};

inline const LineTerms& line_weights(const LineList& list) {
  return list.method == LineMethod::turn ? fitted_turn_weights : fitted_line_weights;
}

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

/// The score of the best kernel with those radices on a typical array, which depends on no more than they do.
double typical_line_score(const LineList& list, const GpuProfile& gpu);

/// The candidates with the default radices, the best first. Like the others here, it throws if there is none.
std::vector<RankedLineKernel> rank_default_line_kernels(const LineList& list, const GpuProfile& gpu);

/// The first of those, and then all other candidates, the best first.
std::vector<RankedLineKernel> rank_line_kernels(const LineList& list, const GpuProfile& gpu);

std::vector<KernelCandidate> explain_line_kernels(const LineList& list, const GpuProfile& gpu);

}  // namespace dtfft::detail
