#pragma once

#include "kernels/fft/gpu/intrinsics.cuh"
#include "kernels/fft/gpu/line_arguments.cuh"

// The two ways to find point n of the line whose number has some `digits`. The point must lie in memory.
namespace dtfft::detail {

template <class Side>
class BlocksInList {
 public:
  template <int count>
  DTFFT_INLINE explicit BlocksInList(const SegmentList<count>& list) : segments_(list.segments) {}

  DTFFT_INLINE void go_to_field(int field) { segments_ += field * Side::segments_per_field; }

  [[nodiscard]] DTFFT_INLINE bool is_zero(const unsigned (&/*digits*/)[3], int n) const {
    return segments_[Side::segment_of(n)].zero != 0;
  }

  /// Where the segment is known at compile time, all but the last term is common to a thread's accesses.
  [[nodiscard]] DTFFT_INLINE unsigned long long address(const unsigned (&digits)[3], unsigned long long part_offset,
                                                        int n) const {
    const Segment& segment = segments_[Side::segment_of(n)];
    unsigned long long address = segment.address + part_offset;
    DTFFT_UNROLL
    for (int digit = 0; digit < 3; ++digit) {
      address += digits[digit] * segment.line_stride[digit];
    }
    return address + static_cast<unsigned>(n) * (Side::point_stride != 0 ? Side::point_stride : segment.point_stride);
  }

 private:
  const Segment* segments_;
};

template <class Side, int area_count>
class BlocksInTable {
 public:
  DTFFT_INLINE explicit BlocksInTable(const TabledBlocks<area_count>& blocks)
      : table_(&blocks.table), areas_(blocks.areas) {}

  /// The last digit counts the fields, as it would count lines.
  DTFFT_INLINE void go_to_field(int /*field*/) {}

  [[nodiscard]] DTFFT_INLINE bool is_zero(const unsigned (&digits)[3], int n) const {
    return (entry(digits, n, 0) & place_zero_bit) != 0;
  }

  /// The terms that need no entry come first, since they are common to a thread's accesses.
  [[nodiscard]] DTFFT_INLINE unsigned long long address(const unsigned (&digits)[3], unsigned long long part_offset,
                                                        int n) const {
    const unsigned indices[4] = {digits[0], digits[1], digits[2], static_cast<unsigned>(n)};
    unsigned long long address = part_offset;
    DTFFT_UNROLL
    for (int i = 0; i < 4; ++i) {
      if (Side::stride_column(i) == stride_in_arguments) {
        address += indices[i] * (i == 3 && Side::point_stride != 0 ? Side::point_stride : table_->stride[i]);
      }
    }
    DTFFT_UNROLL
    for (int i = 0; i < 4; ++i) {
      if (Side::stride_column(i) > stride_in_arguments) {
        address += indices[i] * entry(digits, n, Side::stride_column(i));
      }
    }
    const long long place = entry(digits, n, 0);
    return address + start_of(static_cast<unsigned>(place) >> place_area_shift & place_area_mask) +
           (place >> place_offset_shift);
  }

 private:
  [[nodiscard]] DTFFT_INLINE long long start_of(unsigned area) const {
    if constexpr (area_count == 0) {
      return load_table_entry(reinterpret_cast<const long long*>(areas_ + area));
    } else {
      return reinterpret_cast<long long>(areas_[area]);
    }
  }

  [[nodiscard]] DTFFT_INLINE long long entry(const unsigned (&digits)[3], int n, int column) const {
    unsigned first_row = column * table_->rows;
    DTFFT_UNROLL
    for (int digit = 0; digit < 3; ++digit) {
      if (Side::stride_column(digit) == stride_in_rows) {
        first_row += digits[digit] * table_->row_step[digit];
      }
    }
    const long long* const line = table_->entries + first_row;
    return load_table_entry(line + (Side::stride_column(3) == stride_in_rows ? n : Side::segment_of(n)));
  }

  const BlockTable* table_;
  void* const* areas_;
};

}  // namespace dtfft::detail
