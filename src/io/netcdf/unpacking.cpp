#include "io/netcdf/unpacking.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

namespace dtfft::detail {
namespace {

double rounded(double value, bool to_single) { return to_single ? static_cast<float>(value) : value; }

template <class Stored, class Real>
MissingCells unpack_block(const Unpacking& rules, Index cells, std::byte* numbers, double fill) {
  const std::vector<Stored> marks(rules.missing.begin(), rules.missing.end());
  const auto wrap = static_cast<Stored>(rules.wrap);
  const auto lowest = static_cast<Stored>(rules.lowest_valid);
  const auto highest = static_cast<Stored>(rules.highest_valid);
  MissingCells missing;
  for (Index cell = 0; cell < cells; ++cell) {
    std::array<double, 2> value{};
    bool is_missing = false;
    for (Index part = 0; part < rules.parts; ++part) {
      Stored number = 0;
      std::memcpy(&number, numbers + (cell * rules.parts + part) * sizeof(Stored), sizeof(Stored));
      number += number < 0 ? wrap : 0;
      is_missing = is_missing || number < lowest || number > highest;
      for (const Stored mark : marks) {
        is_missing = is_missing || number == mark || (std::isnan(mark) && std::isnan(number));
      }
      const double product = rounded(static_cast<double>(number) * rules.scale, rules.single_product);
      value[part] = rounded(product + rules.offset, rules.single_sum);
    }
    if (is_missing) {
      missing.first = missing.count == 0 ? cell : missing.first;
      ++missing.count;
      value = {fill, 0};
    }
    for (Index part = 0; part < rules.parts; ++part) {
      const auto narrowed = static_cast<Real>(value[part]);
      std::memcpy(numbers + (cell * rules.parts + part) * sizeof(Real), &narrowed, sizeof(Real));
    }
  }
  return missing;
}

template <class Stored>
auto unpacker_to(Precision precision) {
  return precision == Precision::float32 ? unpack_block<Stored, float> : unpack_block<Stored, double>;
}

}  // namespace

hid_t Unpacking::stored_type() const { return exceeds_double ? H5T_NATIVE_LDOUBLE : H5T_NATIVE_DOUBLE; }

void Unpacking::clear(Index cells, std::byte* numbers) const {
  if (exceeds_double) {
    std::fill_n(reinterpret_cast<long double*>(numbers), cells * parts, unwritten);
  } else {
    std::fill_n(reinterpret_cast<double*>(numbers), cells * parts, static_cast<double>(unwritten));
  }
}

MissingCells Unpacking::apply(Index cells, std::byte* numbers, Precision precision, double fill) const {
  const auto unpacker = exceeds_double ? unpacker_to<long double>(precision) : unpacker_to<double>(precision);
  return unpacker(*this, cells, numbers, fill);
}

}  // namespace dtfft::detail
