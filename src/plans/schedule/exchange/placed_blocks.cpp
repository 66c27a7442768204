#include "plans/schedule/exchange/placed_blocks.hpp"

namespace dtfft::detail {

BlockPlacer::BlockPlacer(const Redistribution& redistribution, const RankMap& rank_map, Schedule& own_schedule)
    : global(redistribution), ranks(rank_map), schedule(own_schedule) {
  uses_inboxes = redistribution.maps_peers && any_block_stays_on_node();
}

bool BlockPlacer::any_block_stays_on_node() {
  return std::any_of(ranks.near.begin(), ranks.near.end(), [&](int receiver) {
    return !arrivals(receiver, [&](int sender) { return sender != receiver && ranks.is_near(sender); }).empty();
  });
}

bool BlockPlacer::needs_message(int peer) const {
  if (uses_inboxes) {
    return !ranks.is_near(peer);
  }
  return peer != ranks.rank || (!global.keeps_own && global.chunking.count() == 1);
}

void BlockPlacer::collect(int sender, int receiver, int peer, PlacedBlocks& blocks) {
  found_.clear();
  global.blocks(sender, receiver, found_);
  for (const Block& block : found_) {
    blocks.push_back({peer, 0, {block.box, {}}, block.shift});
  }
}

int BlockPlacer::pack(std::span<PlacedBlock> blocks, Area area) {
  const int number = static_cast<int>(schedule.areas.size());
  Index offset = 0;
  for (PlacedBlock& block : blocks) {
    block.view = dense_view(block.view.box, global.order, number, offset);
    offset += block.view.box.volume();
  }
  area.element = global.element;
  area.elements = offset;
  return schedule.add_area(area);
}

}  // namespace dtfft::detail
