#pragma once

#include <set>
#include <vector>

#include "kernels/fft/gpu/core_steps.hpp"
#include "kernels/fft/gpu/line_list.hpp"
#include "runtime/gpu/gpu_profile.hpp"

// The radices among which the block optimizer chooses, and whether a block has room for any.
namespace dtfft::detail {

/// What is known of some lines before their arrays are.
struct LineShape {
  LineKind kind;
  int length;
  Precision precision;
  int parts = 1;  ///< As in a LineList.
  int tiles = 1;  ///< In a block's shared memory.

  // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy takes the 0 of the implied comparisons for a pointer.
  friend auto operator<=>(const LineShape&, const LineShape&) = default;
};

inline LineShape shape_of(const LineList& list) {
  return {list.kind, list.length, list.precision, list.parts, list.tiles_in_block()};
}

/// The radices that are worth a look: few steps, with radices of about one size.
std::vector<std::vector<int>> radix_candidates(const LineShape& shape);

/// Those of them that take a line of type 1 in two steps on real numbers, if there are any.
std::vector<std::vector<int>> mirrored_radices(const LineShape& shape);

/// The candidates for a list. For the turn kernel, the last radix is small enough for a thread to hold all fields.
std::vector<std::vector<int>> radix_candidates(const LineList& list);

/// The most complex numbers that one of so many threads of a line holds in any step.
int values_per_thread(const CoreSteps& core, int threads);

/// The numbers of threads for a line that are worth a look. There is always one.
std::set<int> thread_candidates(const CoreSteps& core, Precision precision);

/// Whether a block has the threads and the shared memory for a kernel with these radices, wherever the lines lie.
bool fits_a_block(const LineShape& shape, const std::vector<int>& radices, const GpuProfile& gpu);

/// Whether that holds for any of the candidates.
bool has_a_kernel(const LineShape& shape, const GpuProfile& gpu);

/// Any GPU that has clusters can run those of so many blocks.
constexpr int largest_cluster = 8;

/// With narrower tiles, a cluster is no faster than two passes over split lines.
constexpr int narrowest_cluster_row_bytes = 64;

/// Whether so many blocks can share the lines of a tile, if those lie side by side and have no Program.
bool can_form_clusters(const LineShape& shape, const std::vector<int>& radices, int blocks, const GpuProfile& gpu);

/// Whether some cluster holds a tile that is wide enough.
bool has_a_cluster_kernel(const LineShape& shape, const GpuProfile& gpu);

}  // namespace dtfft::detail
