#pragma once

#include <cstddef>
#include <limits>
#include <vector>

#include "io/hdf5/library.hpp"

namespace dtfft::detail {

/// Some cells of a dense block.
struct MissingCells {
  Index count = 0;
  Index first = 0;
};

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
  Index parts = 1;              ///< The stored numbers of one cell: 2 if they lie along a complex axis.

  /// The type as which stored numbers are to be read.
  [[nodiscard]] hid_t stored_type() const;

  /// Sets the numbers of so many cells to `unwritten`.
  void clear(Index cells, std::byte* numbers) const;

  /// Turns them into values of this precision, in place. A cell is missing if either part is, and then gets `fill`.
  MissingCells apply(Index cells, std::byte* numbers, Precision precision, double fill) const;
};

}  // namespace dtfft::detail
