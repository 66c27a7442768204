#include "plans/schedule/exchange/redistribution.hpp"

#include <numeric>
#include <utility>

namespace dtfft::detail {
namespace {

/// A block with the other rank concerned, and in time the View that holds it.
struct PlacedBlock {
  int peer = 0;
  int chunk = 0;
  View view;
  Point shift{};

  [[nodiscard]] View as_sent() const { return view.shifted({-shift[0], -shift[1], -shift[2], -shift[3]}); }
};

using PlacedBlocks = std::vector<PlacedBlock>;

class BlockLayout {
 public:
  BlockLayout(const Redistribution& redistribution, const RankMap& ranks, Schedule& schedule)
      : global_(redistribution), ranks_(ranks), schedule_(schedule), me_(ranks.rank) {
    local_.exchanges.assign(chunks(), {.group = global_.group, .colour = global_.colour, .is_chunk = chunks() > 1});
    uses_inboxes_ = redistribution.maps_peers && any_block_stays_on_node();
  }

  LocalRedistribution lay_out() && {
    fill_inboxes();
    send();
    receive();
    std::stable_sort(gathered_.begin(), gathered_.end(),
                     [](const PlacedBlock& a, const PlacedBlock& b) { return a.peer < b.peer; });
    for (const PlacedBlock& block : gathered_) {
      local_.gather.push_back(block.view);
    }
    return std::move(local_);
  }

 private:
  [[nodiscard]] int chunks() const { return global_.chunking.count(); }

  void collect(int sender, int receiver, int peer, PlacedBlocks& blocks) {
    found_.clear();
    global_.blocks(sender, receiver, found_);
    for (const Block& block : found_) {
      blocks.push_back({peer, 0, {block.box, {}}, block.shift});
    }
  }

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

  /// Cuts this rank's outgoing or incoming blocks into their chunks.
  [[nodiscard]] PlacedBlocks in_chunks(PlacedBlocks blocks, bool outgoing) const {
    if (chunks() == 1) {
      return blocks;
    }
    PlacedBlocks pieces;
    for (const PlacedBlock& block : blocks) {
      for (int chunk = 0; chunk < chunks(); ++chunk) {
        const Box box =
            outgoing ? global_.chunk_box(me_, block.peer, chunk) : global_.chunk_box(block.peer, me_, chunk);
        if (!box.empty()) {
          pieces.push_back({block.peer, chunk, {box, {}}});
        }
      }
    }
    return pieces;
  }

  bool any_block_stays_on_node() {
    return std::any_of(ranks_.near.begin(), ranks_.near.end(), [&](int receiver) {
      return !arrivals(receiver, [&](int sender) { return sender != receiver && ranks_.is_near(sender); }).empty();
    });
  }

  [[nodiscard]] bool needs_message(int peer) const {
    return uses_inboxes_ ? !ranks_.is_near(peer) : peer != me_ || (!global_.keeps_own && chunks() == 1);
  }

  /// Puts the blocks one after another in a new Area.
  int pack(std::span<PlacedBlock> blocks, Area area) {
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

  /// Leaves the blocks in the caller's memory, if each is one run of it.
  bool leave_in(PlacedBlocks& blocks, const std::optional<View>& memory) const {
    const auto is_run = [&](const PlacedBlock& p) { return is_contiguous(memory->part(p.view.box), global_.order); };
    if (!memory || blocks.empty() || !std::all_of(blocks.begin(), blocks.end(), is_run)) {
      return false;
    }
    for (PlacedBlock& block : blocks) {
      block.view = memory->part(block.view.box);
    }
    return true;
  }

  void append_messages(std::vector<Message>& messages, const PlacedBlock& block) const {
    const Index limit = std::max<Index>(ranks_.message_limit / global_.element.bytes(), 1) * global_.element.bytes();
    Index offset = block.view.location.offset * global_.element.bytes();
    for (Index left = block.view.box.volume() * global_.element.bytes(); left > 0;) {
      if (messages.empty() || messages.back().peer != block.peer || messages.back().bytes == limit) {
        messages.push_back({block.peer, offset, 0});
      }
      const Index taken = std::min(left, limit - messages.back().bytes);
      messages.back().bytes += taken;
      offset += taken;
      left -= taken;
    }
  }

  /// The blocks that need no message: each is written where its receiver will read it.
  void fill_inboxes() {
    const int number = uses_inboxes_ ? static_cast<int>(schedule_.inboxes.size()) : -1;
    Inbox inbox;
    for (const int receiver : ranks_.near) {
      if (needs_message(receiver)) {
        continue;
      }
      PlacedBlocks blocks = arrivals(receiver, [&](int sender) { return !needs_message(sender); });
      if (global_.target) {
        deliver_own(blocks, receiver);
      }
      const auto home = receiver == me_ ? Area::Home::workspace : Area::Home::peer;
      const int area = pack(blocks, {.home = home, .inbox = number, .rank = receiver});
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
      inbox.area = receiver == me_ ? area : inbox.area;
    }
    if (uses_inboxes_) {
      local_.inbox = number;
      schedule_.inboxes.push_back(std::move(inbox));
    }
  }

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

  /// One direction of the Exchanges.
  struct Side {
    int Exchange::*area;
    Index Exchange::*position;
    std::vector<Message> Exchange::*messages;
  };

  /// Gives the blocks of each run of chunks an Area. `ends` has the end of each run.
  void place_in_areas(PlacedBlocks& blocks, const std::vector<int>& ends, const Side& side) {
    auto unplaced = blocks.begin();
    Index position = 0;
    int chunk = 0;
    for (const int end : ends) {
      const auto later =
          std::stable_partition(unplaced, blocks.end(), [&](const PlacedBlock& p) { return p.chunk < end; });
      const int area = pack({std::exchange(unplaced, later), later}, {});
      for (; chunk < end; ++chunk) {
        local_.exchanges[chunk].*side.area = area;
        local_.exchanges[chunk].*side.position = position;
      }
      position += schedule_.areas[area].bytes();
    }
  }

  /// Finds the blocks a place, in the caller's `memory` if they are runs of it, and makes Messages of those that go to
  /// or come from other ranks. Returns whether they needed Areas.
  bool make_messages(PlacedBlocks& blocks, const std::optional<View>& memory, const std::vector<int>& ends,
                     const Side& side) {
    const bool left = leave_in(blocks, memory);
    if (left) {
      for (Exchange& exchange : local_.exchanges) {
        exchange.*side.area = blocks.front().view.location.area;
      }
    } else {
      place_in_areas(blocks, ends, side);
    }
    for (const PlacedBlock& block : blocks) {
      if (block.peer != me_) {
        append_messages(local_.exchanges[block.chunk].*side.messages, block);
      }
    }
    return !left;
  }

  /// Each late chunk has an Area of its own, since it ends before the receiver's Slices have written much.
  void send() {
    PlacedBlocks blocks;
    for (const int receiver : global_.receivers_of(me_)) {
      if (needs_message(receiver)) {
        collect(me_, receiver, receiver, blocks);
      }
    }
    blocks = in_chunks(std::move(blocks), true);
    std::vector<int> ends(chunks() == 1 ? 1 : global_.chunking.late + 1);
    std::iota(ends.begin(), ends.end(), std::max(global_.chunking.early, 1));
    const bool packed =
        make_messages(blocks, global_.source, ends, {&Exchange::send_area, &Exchange::send_position, &Exchange::sends});
    for (const PlacedBlock& block : blocks) {
      if (packed) {
        local_.to_messages.push_back(block.as_sent());
      }
      if (block.peer == me_) {
        local_.own_sent.push_back(block.view);
      }
    }
  }

  /// The late chunks have an Area of their own, since it is not needed until the sender's Stage is over.
  void receive() {
    PlacedBlocks blocks = in_chunks(arrivals(me_, [&](int sender) { return needs_message(sender); }), false);
    const std::vector<int> ends = chunks() == 1 ? std::vector{1} : std::vector{global_.chunking.early, chunks()};
    const bool packed = make_messages(blocks, global_.target, ends,
                                      {&Exchange::receive_area, &Exchange::receive_position, &Exchange::receives});
    for (PlacedBlock& block : blocks) {
      if (block.peer == me_) {
        local_.own_received.push_back(block.view);
      } else {
        block.view.sender = block.peer;
      }
      if (packed && !extends_last_gathered(block)) {
        gathered_.push_back(block);
      }
    }
  }

  /// Joins a sender's early chunks into one View, where each continues the one before.
  bool extends_last_gathered(const PlacedBlock& block) {
    if (block.chunk == 0 || block.chunk >= global_.chunking.early || gathered_.empty() ||
        gathered_.back().peer != block.peer) {
      return false;
    }
    View& last = gathered_.back().view;
    const int axis = global_.chunking.sender_axis;
    const Box both = last.box.with(axis, last.box.start[axis], last.box.count[axis] + block.view.box.count[axis]);
    const Views joined = merged({last, block.view}, both, global_.order);
    if (joined.size() == 1) {
      last = {both, joined[0].location, false, block.peer};
    }
    return joined.size() == 1;
  }

  const Redistribution& global_;
  const RankMap& ranks_;
  Schedule& schedule_;
  int me_;
  bool uses_inboxes_ = false;
  std::vector<Block> found_;
  PlacedBlocks gathered_;
  LocalRedistribution local_;
};

}  // namespace

LocalRedistribution lay_out_blocks(const Redistribution& redistribution, const RankMap& ranks, Schedule& schedule) {
  return BlockLayout(redistribution, ranks, schedule).lay_out();
}

}  // namespace dtfft::detail
