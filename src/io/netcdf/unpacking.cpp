#include "io/netcdf/unpacking.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace dtfft::detail {
namespace {

double rounded(double value, bool to_single) { return to_single ? static_cast<float>(value) : value; }

template <class Stored, class Real>
void unpack_block(const Unpacking& rules, const Hyperslab& block, std::byte* numbers, double fill,
                  Tally& missing_cells) {
  const std::vector<Stored> marks(rules.missing.begin(), rules.missing.end());
  const auto wrap = static_cast<Stored>(rules.wrap);
  const auto lowest = static_cast<Stored>(rules.lowest_valid);
  const auto highest = static_cast<Stored>(rules.highest_valid);
  Index count = 0;
  Index first = 0;
  for (Index i = 0, end = volume(block.count); i < end; ++i) {
    Stored number = 0;
    std::memcpy(&number, numbers + i * sizeof(Stored), sizeof(Stored));
    number += number < 0 ? wrap : 0;
    bool is_missing = number < lowest || number > highest;
    for (const Stored mark : marks) {
      is_missing = is_missing || number == mark || (std::isnan(mark) && std::isnan(number));
    }
    if (is_missing && count++ == 0) {
      first = i;
    }
    const double product = rounded(static_cast<double>(number) * rules.scale, rules.single_product);
    const auto value = static_cast<Real>(is_missing ? fill : rounded(product + rules.offset, rules.single_sum));
    std::memcpy(numbers + i * sizeof(Real), &value, sizeof(Real));
  }
  missing_cells.add(block, count, first);
}

template <class Stored>
auto unpacker_to(Precision precision) {
  return precision == Precision::float32 ? unpack_block<Stored, float> : unpack_block<Stored, double>;
}

}  // namespace

hid_t Unpacking::stored_type() const { return exceeds_double ? H5T_NATIVE_LDOUBLE : H5T_NATIVE_DOUBLE; }

void Unpacking::clear(const Hyperslab& block, std::byte* numbers) const {
  if (exceeds_double) {
    std::fill_n(reinterpret_cast<long double*>(numbers), volume(block.count), unwritten);
  } else {
    std::fill_n(reinterpret_cast<double*>(numbers), volume(block.count), static_cast<double>(unwritten));
  }
}

void Unpacking::apply(const Hyperslab& block, std::byte* numbers, Precision precision, double fill,
                      Tally& missing_cells) const {
  const auto unpacker = exceeds_double ? unpacker_to<long double>(precision) : unpacker_to<double>(precision);
  unpacker(*this, block, numbers, fill, missing_cells);
}

}  // namespace dtfft::detail
