#pragma once

#include "kernels/copy/copy_part.cuh"

// What the host tells a kernel that runs a formula's Program. Both sides compile this file.
namespace dtfft::detail {

/// The points of one launch.
struct ProgramBox {
  long long start[3];  ///< The global indices of the first.
  unsigned long long* totals;
};

/// Every member is made of words of 8 bytes, and each count is at least 1. Arrays that lie alike share their strides,
/// which spares the kernel all but one calculation of an offset.
template <int array_count, int stride_count, int number_count>
struct ProgramArguments {
  ProgramBox box;
  unsigned long long addresses[array_count];  ///< Of the first point.
  long long strides[stride_count][4];         ///< Bytes.
  double numbers[number_count];
};

/// How the point kernel counts through its Box.
struct Points {
  Divisor extent[3];  ///< Split a point's number into four digits.
  unsigned count;
};

}  // namespace dtfft::detail
