#pragma once

// What the host tells a Copy kernel. Both sides compile this file, and NVRTC has no standard headers.
namespace dtfft::detail {

/// For n below 2^31, n / value is (n + the high word of n × magic) >> shift.
struct Divisor {
  unsigned value;
  unsigned magic;
  unsigned shift;
};

/// Where the Areas of a Copy kernel begin.
template <int count>
struct Areas;

/// If they are too many for the arguments, those point to a table.
template <>
struct Areas<0> {
  void* const* address;
};

/// A Copy, or a run of its blocks. Lengths are in units: elements, or several that move as one.
struct Part {
  long long from_offset;
  long long to_offset;
  long long from_stride[4];
  long long to_stride[4];
  Divisor extent[3];    ///< Split the number of a unit, or of a staged tile, into one digit per axis.
  unsigned end;         ///< The first such number past the Copy.
  unsigned count[2];    ///< On the first two axes, where the digits may overhang.
  unsigned first_tile;  ///< The tile that the Part's first block moves.
  unsigned tiles;       ///< In the whole Copy.
  int from_area;
  int to_area;
  int adds;
  int zeroes;
  int staged;        ///< Goes through shared memory. Axis 0 is then the target's fastest, and axis 1 the source's.
  int source_first;  ///< Whether consecutive tiles advance on axis 1 before axis 0.
};

}  // namespace dtfft::detail
