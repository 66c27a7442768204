#pragma once

#include <complex>
#include <vector>

#include "geometry/axis_fft.hpp"
#include "kernels/fft/common/line_rules.cuh"

// The host's side of line_rules.cuh.
namespace dtfft::detail {

using Twiddles = std::vector<std::complex<long double>>;

/// The kind that carries out an AxisFft on one line.
LineKind line_kind(const AxisFft& fft);

/// exp(-2πi k / n).
std::complex<long double> root_of_unity(Index k, Index n);

/// The tables of LineRules, each empty if the kind does not use it.
Twiddles half_twiddles(LineKind kind, int n);
Twiddles shift_twiddles(LineKind kind, int n);

}  // namespace dtfft::detail
