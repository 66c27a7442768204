#pragma once

#include <vector>

#include "kernels/fft/gpu/line_arguments.cuh"
#include "kernels/fft/gpu/line_list.hpp"

namespace dtfft::detail {

/// For each digit of a line's number and then for its points, the column of a BlockTable that holds their stride, or
/// else `stride_in_rows` or `stride_in_arguments`.
std::array<int, axis_count> stride_columns(const LineList& list, const SideTable& table);

/// The BlockTable of one side in one LineGroup, on the host.
struct FilledBlockTable {
  /// `points` are all that the group has on that side, and `blocks` is where they lie.
  FilledBlockTable(const LineList& list, const LineSide& side, const Box& points, const Views& blocks);

  BlockTable table{};  ///< All but the address of its entries.
  std::vector<long long> entries;
};

}  // namespace dtfft::detail
