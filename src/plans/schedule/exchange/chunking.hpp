#pragma once

#include "geometry/rank_map.hpp"
#include "geometry/schedule.hpp"
#include "plans/schedule/choices.hpp"
#include "plans/schedule/route/slicing.hpp"
#include "plans/schedule/route/spaces.hpp"

namespace dtfft::detail {

/// How a Redistribution is cut into chunks, each an Exchange, so that the Stages on both sides run while some travel.
///
/// A receiver can transform a line only when every sender has finished it, so one cut cannot hide both Stages. A block
/// is therefore cut both ways. An early chunk is one Slice of the sender's Stage, and leaves as soon as that has run.
/// The early chunks keep the link busy while the sender computes its last Slice, which is all that remains. That leaves
/// as the late chunks, each of which completes one Slice of the receiver's Stage.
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

/// The most chunks that `auto` gives a Redistribution between the nodes of such a plan.
int most_useful_chunks(const Problem& problem, const RankMap& ranks);

/// How a gap is crossed by messages. It is the same on all ranks.
///
/// On several nodes, `auto` cuts only the gaps that cross between them. CPUs get up to 32 chunks, whose messages have
/// at least 128 KiB. GPUs get up to 8, whose messages have at least 1 MiB; from 256 peers to 1,024, that falls to
/// 256 KiB. There are fewer chunks where a rank has few planes, and on CPUs where it has many peers. A gap that cannot
/// have four is not cut.
Chunking chunking_of(const StageGap& gap, const Problem& problem, const Choices& choices, const RankMap& ranks,
                     Overlap overlap);

}  // namespace dtfft::detail
