#pragma once

#include "backends/fft/native_cpu/field_fold.hpp"

namespace dtfft::detail::cpu {

/// A larger buffer does not stay in the level 2 cache between two Sweeps.
constexpr Index cached_buffer_bytes = Index{768} << 10;

/// A Stage cut into blocks that hold some axes whole, and the buffer in a thread's cache that takes one block at a
/// time.
class CacheBlocks {
 public:
  /// Planes, as they are between two transforms. The `fold` has been applied to the Stage.
  static CacheBlocks between(const Stage& stage, const AxisFft& first, const AxisFft& second, int threads,
                             const FieldFold& fold = {});

  /// Finished lines along `axis`, on their way to an output whose rows cross those of the input.
  static CacheBlocks before_output(const Stage& stage, int axis, int threads);

  [[nodiscard]] Index count() const { return product(counts_); }
  [[nodiscard]] Box block(Index number) const;

  /// Whether each block is a single plane, with its two axes whole.
  [[nodiscard]] bool are_planes() const { return are_planes_; }

  /// As if it had room for the whole Stage. A block's part of it begins at offset_of(block), in bytes.
  [[nodiscard]] const Operand& buffer() const { return buffer_; }
  [[nodiscard]] Index offset_of(const Box& block) const;
  [[nodiscard]] Index buffer_bytes() const { return buffer_bytes_; }

 private:
  /// The buffer has `order`, and the step along `padded` is an odd number of cache lines.
  struct BufferForm {
    Box box;
    Element element;
    std::vector<int> whole_axes;
    Order order;
    int padded;
  };

  CacheBlocks(const Stage& stage, const BufferForm& form, int threads);
  void choose_extents(const Stage& stage, const BufferForm& form, int threads);
  void keep_only(int axis, const std::vector<std::pair<Index, Index>>& ranges, int fields, bool alternate);

  Operand buffer_;
  Index buffer_bytes_ = 0;
  bool are_planes_ = false;
  Point extents_;
  Point counts_{};  ///< Of blocks, along each axis.
  Order sequence_;  ///< In which they follow each other.
};

}  // namespace dtfft::detail::cpu
