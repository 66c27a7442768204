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

/// What the two ways of a block, through an Inbox and as a message, have in common.
class BlockPlacer {
 public:
  BlockPlacer(const Redistribution& redistribution, const RankMap& ranks, Schedule& schedule);

  /// Whether any rank of the node writes to another's Inbox.
  [[nodiscard]] bool uses_inboxes() const { return uses_inboxes_; }

  /// Whether this rank's blocks to and from a peer pass through the message buffers.
  [[nodiscard]] bool needs_message(int peer) const;

  /// Appends what `sender` hands `receiver`, as blocks of `peer`.
  void collect(int sender, int receiver, int peer, PlacedBlocks& blocks);

  /// What those of its senders that are `wanted` hand to `receiver`, sender by sender.
  template <class Wanted>
  PlacedBlocks arrivals(int receiver, Wanted wanted) {
    PlacedBlocks blocks;
    for (const int sender : global_.senders_of(receiver)) {
      if (wanted(sender)) {
        collect(sender, receiver, sender, blocks);
      }
    }
    return blocks;
  }

  /// Puts the blocks one after another in a new Area, and returns its number.
  int pack(std::span<PlacedBlock> blocks, Area area);

 private:
  bool any_block_stays_on_node();

  const Redistribution& global_;
  const RankMap& ranks_;
  Schedule& schedule_;
  std::vector<Block> found_;
  bool uses_inboxes_ = false;
};

// Each of these lays out some of a rank's blocks in `local`, and adds those that the next Stage gathers to `gathered`.

/// The blocks that need no message: each is written where its receiver will read it.
void lay_out_inboxes(const Redistribution& redistribution, const RankMap& ranks, BlockPlacer& placer,
                     Schedule& schedule, LocalRedistribution& local, PlacedBlocks& gathered);

void lay_out_messages(const Redistribution& redistribution, const RankMap& ranks, BlockPlacer& placer,
                      Schedule& schedule, LocalRedistribution& local, PlacedBlocks& gathered);

}  // namespace dtfft::detail
