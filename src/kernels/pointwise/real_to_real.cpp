#include "kernels/pointwise/real_to_real.hpp"

#include <numbers>

namespace dtfft::detail {
namespace {

using Weight = std::complex<double>;

constexpr Weight unit_i{0, 1};

/// exp(-iπ numerator / denominator).
Weight turn(Index numerator, Index denominator) {
  const long double angle =
      -std::numbers::pi_v<long double> * static_cast<long double>(numerator) / static_cast<long double>(denominator);
  return {static_cast<double>(std::cos(angle)), static_cast<double>(std::sin(angle))};
}

MapRow one(Index to, Index from, Weight weight = 1) { return {to, {from, from}, {weight, 0}}; }

/// Types 2 to 4 take the even points upwards, then the odd ones downwards (Makhoul's order).
Index point_at(Index slot, Index n) { return 2 * slot < n ? 2 * slot : 2 * (n - slot) - 1; }
Index slot_of(Index point, Index n) { return point % 2 == 0 ? point / 2 : n - 1 - point / 2; }
double alternating(Index point) { return point % 2 == 0 ? 1 : -1; }

MapRow spread(const AxisFft& fft, Index m) {
  const Index n = fft.length;
  const Index point = point_at(m, n);
  switch (fft.applied()) {
    case Transform::dct1:
      return one(m, m < n ? m : 2 * (n - 1) - m);
    case Transform::dst1:
      if (m % (n + 1) == 0) {
        return one(m, 0, 0);
      }
      return m <= n ? one(m, m - 1) : one(m, 2 * n + 1 - m, -1);
    case Transform::dct2:
      return one(m, point);
    case Transform::dst2:
      return one(m, point, alternating(point));
    case Transform::dct3:
      return m == 0 ? one(0, 0) : MapRow{m, {m, n - m}, {turn(m, 2 * n), turn(m - n, 2 * n)}};
    case Transform::dst3:
      return m == 0 ? one(0, n - 1)
                    : MapRow{m, {m - 1, n - m - 1}, {unit_i * turn(m, 2 * n), -unit_i * turn(m - n, 2 * n)}};
    case Transform::dct4:
      return one(m, point, alternating(point) * turn(m, n));
    case Transform::dst4:
      return one(m, point, turn(m, n));
    default:  // r2hc. Backward, it makes the conjugate of the full spectrum.
      if (fft.forward() || m == 0 || 2 * m == n) {
        return one(m, m);
      }
      return 2 * m < n ? MapRow{m, {m, n - m}, {1, -unit_i}} : MapRow{m, {n - m, m}, {1, unit_i}};
  }
}

MapRow collect(const AxisFft& fft, Index k) {
  const Index n = fft.length;
  switch (fft.applied()) {
    case Transform::dct1:
      return one(k, k);
    case Transform::dst1:
      return one(k, k + 1, unit_i);
    case Transform::dct2:
      return {k, {k, (n - k) % n}, {turn(k, 2 * n), turn(-k, 2 * n)}};
    case Transform::dst2:
      return {k, {(k + 1) % n, n - k - 1}, {unit_i * turn(k + 1, 2 * n), -unit_i * turn(-k - 1, 2 * n)}};
    case Transform::dct3:
      return one(k, slot_of(k, n));
    case Transform::dst3:
      return one(k, slot_of(k, n), alternating(k));
    case Transform::dct4:
      return {k, {k, n - 1 - k}, {turn(2 * k + 1, 4 * n), turn(-2 * k - 1, 4 * n)}};
    case Transform::dst4:
      return {k, {k, n - 1 - k}, {unit_i * turn(2 * k + 1, 4 * n), -unit_i * turn(-2 * k - 1, 4 * n)}};
    default:  // r2hc: the real parts upwards, then the imaginary ones downwards.
      if (!fft.forward()) {
        return one(k, k);
      }
      return 2 * k <= n ? MapRow{k, {k, (n - k) % n}, {0.5, 0.5}}
                        : MapRow{k, {n - k, k}, {-0.5 * unit_i, 0.5 * unit_i}};
  }
}

}  // namespace

Index spread_length(const AxisFft& fft) {
  return fft.transform == Transform::dct1 || fft.transform == Transform::dst1 ? fft.period() : fft.length;
}

std::vector<MapRow> rows_of(const RealToRealMap& map) {
  std::vector<MapRow> rows(map.spreads() ? spread_length(map.fft) : map.fft.length);
  for (Index index = 0; index < std::ssize(rows); ++index) {
    rows[index] = map.spreads() ? spread(map.fft, index) : collect(map.fft, index);
  }
  return rows;
}

}  // namespace dtfft::detail
