#include "kernels/fft/common/twiddles.hpp"

#include <numbers>

namespace dtfft::detail {

LineKind line_kind(const AxisFft& fft) {
  if (fft.halves) {
    return fft.forward() ? LineKind::r2c : LineKind::c2r;
  }
  switch (fft.transform) {
    case Transform::dft:
      return fft.forward() ? LineKind::forward : LineKind::backward;
    case Transform::r2hc:
      return fft.forward() ? LineKind::r2hc : LineKind::hc2r;
    default:  // Both enumerations list the cosine and sine transforms in one order.
      return static_cast<LineKind>(static_cast<int>(fft.applied()) - static_cast<int>(Transform::dct1) +
                                   static_cast<int>(LineKind::dct1));
  }
}

std::complex<long double> root_of_unity(Index k, Index n) {
  const long double angle =
      -2 * std::numbers::pi_v<long double> * static_cast<long double>(k % n) / static_cast<long double>(n);
  const std::complex<long double> root = std::polar(1.0L, angle);
  return 4 * k % n == 0 ? std::complex(std::round(root.real()), std::round(root.imag())) : root;
}

Twiddles half_twiddles(LineKind kind, int n) {
  Twiddles table;
  for (int k = 0; is_halved(kind, n) && !is_type_four(kind) && 2 * k <= core_length(kind, n); ++k) {
    table.push_back(root_of_unity(k, extended_length(kind, n)));
  }
  return table;
}

/// The factor 2 in the definitions of types 2 and 4 is part of their tables.
Twiddles shift_twiddles(LineKind kind, int n) {
  Twiddles table;
  const Index length = n;
  if (is_type_four(kind)) {  // The factors of the core's input, and then those of its output.
    const bool halved = is_halved(kind, n);
    for (Index j = 0; j < core_length(kind, n); ++j) {
      table.push_back(halved ? root_of_unity(4 * j + 1, 8 * length) : root_of_unity(j, 2 * length));
    }
    for (Index k = 0; k < core_length(kind, n); ++k) {
      table.push_back(2.0L * (halved ? root_of_unity(k, 2 * length) : root_of_unity(2 * k + 1, 8 * length)));
    }
  }
  const bool type_two = kind == LineKind::dct2 || kind == LineKind::dst2;
  for (Index k = 0; (type_two || kind == LineKind::dct3 || kind == LineKind::dst3) && 2 * k <= length; ++k) {
    table.push_back((type_two ? 2.0L : 1.0L) * root_of_unity(k, 4 * length));
  }
  return table;
}

}  // namespace dtfft::detail
