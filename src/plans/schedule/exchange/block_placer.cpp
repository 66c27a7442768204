#include "plans/schedule/exchange/block_placer.hpp"

namespace dtfft::detail {

BlockPlacer::BlockPlacer(const Redistribution& redistribution, const RankMap& ranks, Schedule& schedule)
    : global_(redistribution), ranks_(ranks), schedule_(schedule) {
  uses_inboxes_ = redistribution.maps_peers && any_block_stays_on_node();
}

bool BlockPlacer::any_block_stays_on_node() {
  return std::any_of(ranks_.near.begin(), ranks_.near.end(), [&](int receiver) {
    return !arrivals(receiver, [&](int sender) { return sender != receiver && ranks_.is_near(sender); }).empty();
  });
}

bool BlockPlacer::needs_message(int peer) const {
  if (uses_inboxes_) {
    return !ranks_.is_near(peer);
  }
  return peer != ranks_.rank || (!global_.keeps_own && global_.chunking.count() == 1);
}

void BlockPlacer::collect(int sender, int receiver, int peer, PlacedBlocks& blocks) {
  found_.clear();
  global_.blocks(sender, receiver, found_);
  for (const Block& block : found_) {
    blocks.push_back({peer, 0, {block.box, {}}, block.shift});
  }
}

int BlockPlacer::pack(std::span<PlacedBlock> blocks, Area area) {
  const int number = static_cast<int>(schedule_.areas.size());
  Index offset = 0;
  for (PlacedBlock& block : blocks) {
    block.view = dense_view(block.view.box, global_.order, number, offset);
    offset += block.view.box.volume();
  }
  area.element = global_.element;
  area.elements = offset;
  return schedule_.add_area(area);
}

}  // namespace dtfft::detail
