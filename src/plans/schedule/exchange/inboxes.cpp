#include <utility>

#include "plans/schedule/exchange/placed_blocks.hpp"

namespace dtfft::detail {
namespace {

class InboxLayout {
 public:
  explicit InboxLayout(BlockPlacer& placer) : placer_(placer), global_(placer.global), me_(placer.ranks.rank) {}

  void lay_out() {
    const int number = placer_.uses_inboxes ? static_cast<int>(placer_.schedule.inboxes.size()) : -1;
    Inbox inbox;
    for (const int receiver : placer_.ranks.near) {
      if (placer_.needs_message(receiver)) {
        continue;
      }
      PlacedBlocks blocks = placer_.arrivals(receiver, [&](int sender) { return !placer_.needs_message(sender); });
      if (global_.target) {
        deliver_own(blocks, receiver);
      }
      const auto home = receiver == me_ ? Area::Home::workspace : Area::Home::peer;
      const int area = placer_.pack(blocks, {.home = home, .inbox = number, .rank = receiver});
      const std::optional<View> dense = as_dense(blocks, receiver, area);
      for (const PlacedBlock& block : blocks) {
        if (block.peer == me_) {
          placer_.local.to_inboxes.push_back(block.as_sent());
        }
        if (receiver == me_ && !dense) {
          placer_.gathered.push_back(block);
        }
      }
      if (receiver == me_ && dense) {
        placer_.local.gather.push_back(*dense);
      }
      note_peers(blocks, receiver, inbox);
      if (receiver == me_) {
        inbox.area = area;
      }
    }
    if (placer_.uses_inboxes) {
      placer_.local.inbox = number;
      placer_.schedule.inboxes.push_back(std::move(inbox));
    }
  }

 private:
  /// Enters with whom this rank signals, given the blocks in a receiver's Inbox.
  void note_peers(const PlacedBlocks& blocks, int receiver, Inbox& inbox) const {
    std::vector<int>& peers = receiver == me_ ? inbox.writers : inbox.targets;
    for (const PlacedBlock& block : blocks) {
      const int other = receiver == me_ ? block.peer : receiver;
      if (block.peer != receiver && (receiver == me_ || block.peer == me_) &&
          (peers.empty() || peers.back() != other)) {
        peers.push_back(other);
      }
    }
  }

  /// A rank's own block goes straight to the output, and takes no room in its inbox Area.
  void deliver_own(PlacedBlocks& blocks, int receiver) {
    for (const PlacedBlock& block : blocks) {
      if (receiver == me_ && block.peer == me_) {
        placer_.local.to_inboxes.push_back(global_.target.value().part(block.view.box));
      }
    }
    std::erase_if(blocks, [&](const PlacedBlock& block) { return block.peer == receiver; });
  }

  std::optional<View> as_dense(PlacedBlocks& blocks, int receiver, int area) const {
    if (!global_.dense_inbox || blocks.empty()) {
      return std::nullopt;
    }
    const View dense = global_.dense_inbox(receiver, area);
    if (dense.box.volume() != placer_.schedule.areas[area].elements) {
      return std::nullopt;
    }
    for (PlacedBlock& block : blocks) {
      block.view = dense.part(block.view.box);
    }
    return dense;
  }

  BlockPlacer& placer_;
  const Redistribution& global_;
  int me_;
};

}  // namespace

void lay_out_inboxes(BlockPlacer& placer) { InboxLayout(placer).lay_out(); }

}  // namespace dtfft::detail
