#include <numeric>
#include <utility>

#include "plans/schedule/exchange/placed_blocks.hpp"

namespace dtfft::detail {
namespace {

class MessageLayout {
 public:
  explicit MessageLayout(BlockPlacer& placer) : placer_(placer), global_(placer.global), me_(placer.ranks.rank) {}

  void lay_out() {
    placer_.local.exchanges.assign(chunks(),
                                   {.group = global_.group, .colour = global_.colour, .is_chunk = chunks() > 1});
    send();
    receive();
  }

 private:
  [[nodiscard]] int chunks() const { return global_.chunking.count(); }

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
    const Index limit =
        std::max<Index>(placer_.ranks.message_limit / global_.element.bytes(), 1) * global_.element.bytes();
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
      const int area = placer_.pack({std::exchange(unplaced, later), later}, {});
      for (; chunk < end; ++chunk) {
        placer_.local.exchanges[chunk].*side.area = area;
        placer_.local.exchanges[chunk].*side.position = position;
      }
      position += placer_.schedule.areas[area].bytes();
    }
  }

  /// Finds the blocks a place, in the caller's `memory` if they are runs of it, and makes Messages of those that go to
  /// or come from other ranks. Returns whether they needed Areas.
  bool make_messages(PlacedBlocks& blocks, const std::optional<View>& memory, const std::vector<int>& ends,
                     const Side& side) {
    const bool left = leave_in(blocks, memory);
    if (left) {
      for (Exchange& exchange : placer_.local.exchanges) {
        exchange.*side.area = blocks.front().view.location.area;
      }
    } else {
      place_in_areas(blocks, ends, side);
    }
    for (const PlacedBlock& block : blocks) {
      if (block.peer != me_) {
        append_messages(placer_.local.exchanges[block.chunk].*side.messages, block);
      }
    }
    return !left;
  }

  /// Each late chunk has an Area of its own, since it ends before the receiver's Slices have written much.
  void send() {
    PlacedBlocks blocks;
    for (const int receiver : global_.receivers_of(me_)) {
      if (placer_.needs_message(receiver)) {
        placer_.collect(me_, receiver, receiver, blocks);
      }
    }
    blocks = in_chunks(std::move(blocks), true);
    std::vector<int> ends(chunks() == 1 ? 1 : global_.chunking.late + 1);
    std::iota(ends.begin(), ends.end(), std::max(global_.chunking.early, 1));
    const bool packed =
        make_messages(blocks, global_.source, ends, {&Exchange::send_area, &Exchange::send_position, &Exchange::sends});
    for (const PlacedBlock& block : blocks) {
      if (packed) {
        placer_.local.to_messages.push_back(block.as_sent());
      }
      if (block.peer == me_) {
        placer_.local.own_sent.push_back(block.view);
      }
    }
  }

  /// The late chunks have an Area of their own, since it is not needed until the sender's Stage is over.
  void receive() {
    PlacedBlocks blocks =
        in_chunks(placer_.arrivals(me_, [&](int sender) { return placer_.needs_message(sender); }), false);
    const std::vector<int> ends = chunks() == 1 ? std::vector{1} : std::vector{global_.chunking.early, chunks()};
    const bool packed = make_messages(blocks, global_.target, ends,
                                      {&Exchange::receive_area, &Exchange::receive_position, &Exchange::receives});
    for (PlacedBlock& block : blocks) {
      if (block.peer == me_) {
        placer_.local.own_received.push_back(block.view);
      } else {
        block.view.sender = block.peer;
      }
      if (packed && !extends_last_gathered(block)) {
        placer_.gathered.push_back(block);
      }
    }
  }

  /// Joins a sender's early chunks into one View, where each continues the one before.
  bool extends_last_gathered(const PlacedBlock& block) {
    if (block.chunk == 0 || block.chunk >= global_.chunking.early || placer_.gathered.empty() ||
        placer_.gathered.back().peer != block.peer) {
      return false;
    }
    View& last = placer_.gathered.back().view;
    const int axis = global_.chunking.sender_axis;
    const Box both = last.box.with(axis, last.box.start[axis], last.box.count[axis] + block.view.box.count[axis]);
    const Views joined = merged({last, block.view}, both, global_.order);
    if (joined.size() == 1) {
      last = {both, joined[0].location, false, block.peer};
    }
    return joined.size() == 1;
  }

  BlockPlacer& placer_;
  const Redistribution& global_;
  int me_;
};

}  // namespace

void lay_out_messages(BlockPlacer& placer) { MessageLayout(placer).lay_out(); }

}  // namespace dtfft::detail
