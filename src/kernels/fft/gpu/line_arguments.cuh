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

/// A side of a kernel that lies in few blocks.
template <int count>
struct SegmentList {
  Segment segments[count];
};

/// Where the points of lines lie, if they do so in many blocks. The table has a row for each index along the axes that
/// those cut. Its first column holds Places, and each further one a stride in which the blocks differ.
struct BlockTable {
  const long long* entries;  ///< Column after column.
  unsigned rows;
  unsigned row_step[3];  ///< For each digit of a line's number. Points, or else their ranges, have a step of 1.
  long long stride[4];   ///< In bytes, for each digit and then for the points, where all blocks agree.
};

/// The bits of a Place: an offset in bytes, the number of an Area in a TabledBlocks, and whether it is zero.
constexpr int place_offset_shift = 20;
constexpr int place_area_shift = 3;
constexpr int place_area_mask = (1 << (place_offset_shift - place_area_shift)) - 1;
constexpr int place_zero_bit = 1;

/// What a kernel's source says of a stride, in place of its column.
constexpr int stride_in_rows = -1;
constexpr int stride_in_arguments = 0;

/// A side of a kernel that lies in many blocks.
template <int area_count>
struct TabledBlocks {
  BlockTable table;
  void* areas[area_count];
};

/// If its Areas are too many for the arguments, their addresses are in a table too.
template <>
struct TabledBlocks<0> {
  BlockTable table;
  void* const* areas;
};

/// The lines of one launch. They are numbered through the rows, so that an odd width leaves no idle threads.
struct Lines {
  Divisor extent[2];  ///< Split a line's number into three digits.
  unsigned count;
  unsigned last_tile;     ///< If not 0, the tiles are taken from this one downwards.
  unsigned first_fourth;  ///< The first line's index on the fourth axis.
  double scale;
  const void* twiddles;
};

/// Each side is a SegmentList or TabledBlocks.
template <class Input, class Output>
struct LineArguments {
  Lines lines;
  Input input;
  Output output;
};

/// The arguments of several groups of lines, whose tiles take turns in one launch.
template <class Arguments, int group_count>
struct GroupArguments {
  Arguments groups[group_count];
};

}  // namespace dtfft::detail
