#pragma once

#include <span>
#include <vector>

#include "plans/schedule/exchange/redistribution.hpp"

namespace dtfft::detail {

/// A block with the other rank concerned, and in time the View that holds it.
struct PlacedBlock {
  int peer = 0;
  int chunk = 0;
  View view;
  Point shift{};

  [[nodiscard]] View as_sent() const { return view.shifted({-shift[0], -shift[1], -shift[2], -shift[3]}); }
};

using PlacedBlocks = std::vector<PlacedBlock>;

/// One rank's blocks while they are laid out, and what their two ways, through an Inbox or as a message, have in
/// common.
struct BlockPlacer {
  BlockPlacer(const Redistribution& redistribution, const RankMap& rank_map, Schedule& own_schedule);

  /// Whether this rank's blocks to and from a peer pass through the message buffers.
  [[nodiscard]] bool needs_message(int peer) const;

  /// Appends what `sender` hands `receiver`, as blocks of `peer`.
  void collect(int sender, int receiver, int peer, PlacedBlocks& blocks);

  /// What those of its senders that are `wanted` hand to `receiver`, sender by sender.
  template <class Wanted>
  PlacedBlocks arrivals(int receiver, Wanted wanted) {
    PlacedBlocks blocks;
    for (const int sender : global.senders_of(receiver)) {
      if (wanted(sender)) {
        collect(sender, receiver, sender, blocks);
      }
    }
    return blocks;
  }

  /// Puts the blocks one after another in a new Area, and returns its number.
  int pack(std::span<PlacedBlock> blocks, Area area);

  const Redistribution& global;
  const RankMap& ranks;
  Schedule& schedule;
  bool uses_inboxes = false;  ///< Whether any rank of the node writes to another's Inbox.
  LocalRedistribution local;
  PlacedBlocks gathered;  ///< Those that the next Stage reads.

 private:
  bool any_block_stays_on_node();

  std::vector<Block> found_;
};

/// The blocks that need no message: each is written where its receiver will read it.
void lay_out_inboxes(BlockPlacer& placer);

/// The others.
void lay_out_messages(BlockPlacer& placer);

}  // namespace dtfft::detail
