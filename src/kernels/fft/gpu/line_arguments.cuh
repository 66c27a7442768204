#pragma once

#include "kernels/copy/copy_part.cuh"

// What the host tells a line kernel at its launch. Both sides compile this file.
namespace dtfft::detail {

/// Where a range of the points of every line lies. The address is that which point 0 of line 0 would have.
struct Segment {
  unsigned long long address;
  long long point_stride;    ///< Bytes, as are the next.
  long long line_stride[3];  ///< For each digit of a line's number.
  int zero;                  ///< Read as zeros, or written with zeros.
};

/// The lines of one launch. They are numbered through the rows, so that an odd width leaves no idle threads.
struct Lines {
  Divisor extent[2];  ///< Split a line's number into three digits.
  unsigned count;
  unsigned last_tile;  ///< If not 0, the tiles are taken from this one downwards.
  double scale;
  const void* twiddles;
};

/// The Segments of the input, and then those of the output.
template <int segment_count>
struct LineArguments {
  Lines lines;
  Segment segments[segment_count];
};

/// The arguments of several groups of lines, whose tiles take turns in one launch.
template <class Arguments, int group_count>
struct GroupArguments {
  Arguments groups[group_count];
};

}  // namespace dtfft::detail
