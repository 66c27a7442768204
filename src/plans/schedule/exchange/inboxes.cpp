#include <utility>

#include "plans/schedule/exchange/block_placer.hpp"

namespace dtfft::detail {
namespace {

class InboxLayout {
 public:
  InboxLayout(const Redistribution& redistribution, const RankMap& ranks, BlockPlacer& placer, Schedule& schedule,
              LocalRedistribution& local, PlacedBlocks& gathered)
      : global_(redistribution),
        ranks_(ranks),
        placer_(placer),
        schedule_(schedule),
        me_(ranks.rank),
        local_(local),
        gathered_(gathered) {}

  void lay_out() {
    const int number = placer_.uses_inboxes() ? static_cast<int>(schedule_.inboxes.size()) : -1;
    Inbox inbox;
    for (const int receiver : ranks_.near) {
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
          local_.to_inboxes.push_back(block.as_sent());
        }
        if (receiver == me_ && !dense) {
          gathered_.push_back(block);
        }
      }
      if (receiver == me_ && dense) {
        local_.gather.push_back(*dense);
      }
      note_peers(blocks, receiver, inbox);
      if (receiver == me_) {
        inbox.area = area;
      }
    }
    if (placer_.uses_inboxes()) {
      local_.inbox = number;
      schedule_.inboxes.push_back(std::move(inbox));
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
        local_.to_inboxes.push_back(global_.target.value().part(block.view.box));
      }
    }
    std::erase_if(blocks, [&](const PlacedBlock& block) { return block.peer == receiver; });
  }

  std::optional<View> as_dense(PlacedBlocks& blocks, int receiver, int area) const {
    if (!global_.dense_inbox || blocks.empty()) {
      return std::nullopt;
    }
    const View dense = global_.dense_inbox(receiver, area);
    if (dense.box.volume() != schedule_.areas[area].elements) {
      return std::nullopt;
    }
    for (PlacedBlock& block : blocks) {
      block.view = dense.part(block.view.box);
    }
    return dense;
  }

  const Redistribution& global_;
  const RankMap& ranks_;
  BlockPlacer& placer_;
  Schedule& schedule_;
  int me_;
  LocalRedistribution& local_;
  PlacedBlocks& gathered_;
};

}  // namespace

void lay_out_inboxes(const Redistribution& redistribution, const RankMap& ranks, BlockPlacer& placer,
                     Schedule& schedule, LocalRedistribution& local, PlacedBlocks& gathered) {
  InboxLayout(redistribution, ranks, placer, schedule, local, gathered).lay_out();
}

}  // namespace dtfft::detail
