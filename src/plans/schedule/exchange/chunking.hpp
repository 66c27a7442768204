#pragma once

#include "geometry/rank_map.hpp"
#include "geometry/schedule.hpp"
#include "plans/schedule/choices.hpp"
#include "plans/schedule/route/spaces.hpp"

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

/// How a Redistribution is cut into chunks, each an Exchange, so that the Stages on both sides run while some travel.
///
/// An early chunk is one Slice of the sender's Stage, and leaves as soon as that has run. The sender's last Slice is
/// all that remains. It leaves as the late chunks, each of which completes one Slice of the receiver's Stage.
struct Chunking {
  int early = 0;
  int late = 1;
  int sender_axis = batch_axis;
  int receiver_axis = batch_axis;

  [[nodiscard]] int count() const { return early + late; }

  /// `index` goes up to `early`.
  [[nodiscard]] Slice sender_slice(int index) const {
    return {sender_axis, index, index < early ? index + 1 : count(), count()};
  }

  [[nodiscard]] Slice receiver_slice(int index) const { return {receiver_axis, index, index + 1, late}; }

  /// What a chunk holds, given all that a sender has and all that a receiver gets.
  [[nodiscard]] Box box_of(int chunk, const Box& sent, const Box& received) const {
    return chunk < early ? intersect(sender_slice(chunk).of(sent), received)
                         : intersect(sender_slice(early).of(sent), receiver_slice(chunk - early).of(received));
  }
};

/// Which Stages run while a Redistribution's chunks travel. The earlier values need more workspace.
enum class Overlap { both_sides, sender, none };

/// Two Stages between which the data changes ranks.
struct StageGap {
  const GlobalStage& from;
  const GlobalStage& to;
  Element element;
  Order order;  ///< Of the elements in a block.

  /// The ranks among which the blocks stay.
  [[nodiscard]] Group group() const;
};

/// The axis along which a Stage is sliced: the slowest in `order` that has room for `slices`, so that runs stay long,
/// or else the longest. A pencil's own axis is split among its peers, and would leave most of them out of a Slice.
int slicing_axis(const GlobalStage& stage, const Order& order, int slices);

/// The most chunks that `auto` gives a Redistribution between the nodes of such a plan.
int most_useful_chunks(const Problem& problem, const RankMap& ranks);

/// How a gap is crossed by messages. It is the same on all ranks.
Chunking chunking_of(const StageGap& gap, const Problem& problem, const Choices& choices, const RankMap& ranks,
                     Overlap overlap);

}  // namespace dtfft::detail
