#pragma once

#include <cstddef>
#include <limits>
#include <vector>

#include "io/hdf5/library.hpp"
#include "io/transfer/tally.hpp"

namespace dtfft::detail {

/// How the stored numbers of a netCDF variable become its values, in the order of these members. Stored numbers are
/// kept as long double, which holds every 64-bit integer.
struct Unpacking {
  long double unwritten = 0;  ///< Stands for the numbers that the dataset ends before.
  long double wrap = 0;       ///< Added to negative numbers, to make them unsigned.
  std::vector<long double> missing{};
  long double lowest_valid = -std::numeric_limits<long double>::infinity();
  long double highest_valid = std::numeric_limits<long double>::infinity();
  double scale = 1;
  double offset = 0;
  bool single_product = false;  ///< Whether NumPy would multiply in single precision.
  bool single_sum = false;      ///< Whether it would add in single precision.
  bool exceeds_double = false;  ///< Whether there are stored numbers that no double holds.

  /// The type as which stored numbers are to be read.
  [[nodiscard]] hid_t stored_type() const;

  /// Sets a dense block of such numbers to `unwritten`.
  void clear(const Hyperslab& block, std::byte* numbers) const;

  /// Turns a dense block of them into values of this precision, in place. Missing cells get `fill`, and are counted.
  void apply(const Hyperslab& block, std::byte* numbers, Precision precision, double fill, Tally& missing_cells) const;
};
DTFFT_SENT_FIELDS(Unpacking, unwritten, wrap, missing, lowest_valid, highest_valid, scale, offset, single_product,
                  single_sum, exceeds_double)

}  // namespace dtfft::detail
