#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "geometry/rank_map.hpp"
#include "geometry/schedule.hpp"
#include "plans/schedule/exchange/chunking.hpp"

namespace dtfft::detail {

/// What one rank hands another: a Box in the receiver's indices, which are the sender's plus `shift`.
struct Block {
  Box box;
  Point shift{};
};

/// How data changes ranks between two Stages. It is the same on all ranks but for `source` and `target`.
struct Redistribution {
  /// Appends the blocks that `sender` hands `receiver`.
  std::function<void(int sender, int receiver, std::vector<Block>& blocks)> blocks;

  // The ranks with which a rank may have blocks in common, ascending.
  std::function<std::vector<int>(int sender)> receivers_of;
  std::function<std::vector<int>(int receiver)> senders_of;

  Element element;
  Order order = natural_order;  ///< Of the elements in a block.
  Group group = Group::all;
  int colour = 0;

  Chunking chunking{};
  std::function<Box(int sender, int receiver, int chunk)> chunk_box{};  ///< Needed if there are several chunks.

  /// Whether the sender's Stage can be split by its blocks at no cost.
  bool sender_only_copies = false;

  /// Whether ranks of one node write straight into each other's inbox.
  bool maps_peers = false;

  /// Whether the rank's own block goes round the message buffers. If not, those may be one dense array each.
  bool keeps_own = true;

  /// If set, a rank that gets all of its Box without messages has it as this dense array.
  std::function<View(int receiver, int area)> dense_inbox{};

  /// The caller's memory, if the Stage on that side only copies. Blocks that are runs of it skip that Stage.
  std::optional<View> source{};
  std::optional<View> target{};
};

/// A Redistribution as one rank sees it.
struct LocalRedistribution {
  // Where the sender's Stage writes, in its own indices.
  Views to_inboxes;
  Views to_messages;

  std::vector<Exchange> exchanges;  ///< One for each chunk.
  Views own_sent;                   ///< The rank's own blocks, if they pass through the message buffers.
  Views own_received;
  Views gather;              ///< By sender, whichever way the blocks came, so that sums do not depend on the back end.
  std::optional<int> inbox;  ///< The number of its Inbox, if any rank of the node writes to another's.
};

/// Lays out this rank's blocks, in new Areas of `schedule`. The work follows the number of blocks of the rank's node.
/// Only a caller's own Boxes, and halos, take time that is linear in the number of ranks.
LocalRedistribution lay_out_blocks(const Redistribution& redistribution, const RankMap& ranks, Schedule& schedule);

}  // namespace dtfft::detail
