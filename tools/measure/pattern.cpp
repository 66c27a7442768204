#include "measure/pattern.hpp"

#include <dtfft/buffer.hpp>

namespace dtfft::cli {
namespace {

/// Calls `visit(position, value)` for every real number of the pattern, row by row along the fastest axis.
template <class Visit>
void for_each_number(const Pattern& pattern, Visit visit) {
  const Layout& layout = pattern.layout;
  int fast = 0;
  for (int axis = 0; axis < 3; ++axis) {
    fast = layout.count[axis] > 1 && layout.period(axis) == 1 ? axis : fast;
  }
  Layout rows = layout;
  rows.count[fast] = layout.count[fast] > 0 ? 1 : 0;
  for (Index field = 0; field < pattern.batch; ++field) {
    rows.for_each([&](const Cell& first) {
      const std::array point{first.x, first.y, first.z};
      std::complex<double> row = pattern.scale * static_cast<double>(field + 1);
      for (int axis = 0; axis < 3; ++axis) {
        row *= axis == fast ? 1.0 : pattern.factors[axis][point[axis]];
      }
      for (Index i = 0; i < layout.count[fast]; ++i) {
        const std::complex<double> value = row * pattern.factors[fast][point[fast] + i];
        const Index element = field * pattern.field_stride() + first.index + i * layout.stride[fast];
        visit(pattern.complex ? 2 * element : element, value.real());
        if (pattern.complex) {
          visit(2 * element + 1, value.imag());
        }
      }
    });
  }
}

template <class Real>
void write_as(const Pattern& pattern, Real* numbers) {
  for_each_number(pattern, [&](Index i, double value) { numbers[i] = static_cast<Real>(value); });
}

template <class Real>
Deviation compare_as(const Pattern& pattern, const Real* numbers) {
  Deviation sums;
  for_each_number(pattern, [&](Index i, double value) {
    const double difference = numbers[i] - static_cast<Real>(value);
    sums.difference += difference * difference;
    sums.expected += value * value;
  });
  return sums;
}

void write(const Pattern& pattern, void* field) {
  return pattern.precision == Precision::float32 ? write_as(pattern, static_cast<float*>(field))
                                                 : write_as(pattern, static_cast<double*>(field));
}

Deviation compare(const Pattern& pattern, const void* field) {
  return pattern.precision == Precision::float32 ? compare_as(pattern, static_cast<const float*>(field))
                                                 : compare_as(pattern, static_cast<const double*>(field));
}

void write_staged(const Pattern& pattern, void* field) {
  Buffer<char> staged(Device::cpu, pattern.bytes());
  write(pattern, staged.data());
  copy_bytes(Device::cuda, field, staged.data(), staged.size());
}

Deviation compare_staged(const Pattern& pattern, const void* field) {
  Buffer<char> staged(Device::cpu, pattern.bytes());
  copy_bytes(Device::cuda, staged.data(), field, staged.size());
  return compare(pattern, staged.data());
}

}  // namespace

Inspector host_inspector(Device device) {
  return device == Device::cuda ? Inspector{write_staged, compare_staged} : Inspector{write, compare};
}

}  // namespace dtfft::cli
