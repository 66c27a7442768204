#pragma once

#include <complex>
#include <vector>

#include "geometry/stage_steps.hpp"

// The numbers behind a RealToRealMap.
namespace dtfft::detail {

/// The length of the complex FFT between the two maps.
Index spread_length(const AxisFft& fft);

/// out[to] = weight[0] × in[from[0]] + weight[1] × in[from[1]], along the transformed axis.
struct MapRow {
  Index to = 0;
  std::array<Index, 2> from{};
  std::array<std::complex<double>, 2> weight{};
};

/// One row per output index, in order.
std::vector<MapRow> rows_of(const RealToRealMap& map);

}  // namespace dtfft::detail
