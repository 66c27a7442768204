#pragma once

#include <optional>
#include <span>

#include "plans/schedule/route/global_stage.hpp"

// Chunks, rounds and separate fields all run a Stage one Slice at a time. The steps of a Stage say which axes they need
// whole, and it may be cut along any other. The schedulers learn that only here. Each Slice is a Stage of its own in
// the Schedule, and those Stages find equal twiddles and library plans in one SharedTables.

namespace dtfft::detail {

/// Some of a Stage's lines: the shares from `first` up to `end`, out of `shares` equal ones along an axis.
struct Slice {
  int axis = batch_axis;
  int first = 0;
  int end = 1;
  int shares = 1;
  std::optional<Index> field{};  ///< If set, it has only this field of the batch.

  [[nodiscard]] bool is_whole() const { return end - first == shares && !field; }

  [[nodiscard]] Box of(const Box& box) const {
    const Index from = ceil_div(box.count[axis] * first, shares);
    const Box all = box.with(axis, box.start[axis] + from, ceil_div(box.count[axis] * end, shares) - from);
    return field ? intersect(all, all.with(batch_axis, *field, 1)) : all;
  }
};

/// Whether a Stage can be run one Slice along an axis at a time.
bool can_be_sliced(const GlobalStage& stage, int axis);

/// The axis along which a Stage is sliced: the slowest in `order` that has room for `slices`, so that runs stay long,
/// or else the longest. A pencil's own axis is split among its peers, and would leave most of them out of a Slice.
/// If there is no other, it is the batch, even if the Stage needs that whole.
int slicing_axis(const GlobalStage& stage, const Order& order, int slices);

/// The last Stage from `first` on before the data changes ranks.
std::size_t last_on_same_ranks(std::span<const GlobalStage> stages, std::size_t first);

/// The last Stage that can take a Slice along an axis in turn with those from `first` on: they follow each other on the
/// same ranks, and each can be sliced that way. It is `first` itself if there is no other.
std::size_t last_sliced_along(std::span<const GlobalStage> stages, std::size_t first, int axis);

}  // namespace dtfft::detail
