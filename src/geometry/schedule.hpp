#pragma once

#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "geometry/stage.hpp"

namespace dtfft::detail {

class CallNumbers;

/// One of the caller's arrays. A Schedule has any number of inputs and outputs.
struct CallerArray {
  bool is_output = false;
  Index buffer = 0;  ///< Its place among the buffers of a call.

  // The next part of the batch lies in a later buffer, or further on in the same one.
  Index buffers_per_part = 0;
  Index bytes_per_part = 0;

  bool gaps_are_padding = false;  ///< A Stage that writes its lines may spoil what lies between them.
  bool may_interleave = false;    ///< Its Layout has room for the next field of its list to begin one element later.
};

/// Memory that Views and Messages refer to by number.
struct Area {
  enum class Home { caller, workspace, peer };

  Home home = Home::workspace;
  Element element{};
  Index elements = 0;
  Index offset = 0;  ///< Bytes from the start of its home. A peer's own Schedule says where its Area lies.
  int inbox = -1;    ///< If it is an Inbox, of this rank or of a peer, its number.
  int rank = -1;     ///< The peer.
  int array = -1;    ///< The CallerArray that is its home.

  [[nodiscard]] Index bytes() const { return elements * element.bytes(); }
};

/// One run of bytes, no longer than MPI can count. A longer block is several Messages in a row.
struct Message {
  int peer = 0;
  Index offset = 0;
  Index bytes = 0;
};

/// The ranks among which an Exchange stays.
enum class Group { all, row, column };

/// The blocks that travel as messages. The peers of each list ascend, and never include the rank itself.
struct Exchange {
  int send_area = 0;
  int receive_area = 0;
  std::vector<Message> sends{};
  std::vector<Message> receives{};
  Group group = Group::all;
  int colour = 0;  ///< Which row or column.

  // The chunks of a Redistribution are in flight together. If their Areas stood in a row, these would begin here.
  Index send_position = 0;
  Index receive_position = 0;
  bool is_chunk = false;
};

/// An Area that other ranks of the node write to directly. All ranks of a node have as many Inboxes. If one is opened
/// and closed a second time, its writers read their blocks back in between.
struct Inbox {
  int area = 0;
  std::vector<int> writers{};  ///< The ranks that write to this one's.
  std::vector<int> targets{};  ///< The ranks to whose Inbox of the same number this one writes.
};

struct RunStage {
  int stage;
};

struct StartExchange {
  int exchange;
};

/// Waits for an Exchange. They are finished in the order in which they were started.
struct FinishExchange {
  int exchange;
  std::optional<int>
      unpack{};  ///< A Stage that only copies, and does so for each sender as soon as its block is there.
};

/// Tells an Inbox's writers that it is free, and waits until its targets have said the same.
struct OpenInbox {
  int inbox;
};

/// Tells an Inbox's targets that their blocks are there, and waits until its writers have said the same.
struct CloseInbox {
  int inbox;
};

/// Combines the totals of all ranks, and calculates the numbers that depend on them.
struct CombineTotals {
  bool is_last = false;  ///< It then hands the caller those that are results.
};

struct Step {
  std::string name;
  std::variant<RunStage, StartExchange, FinishExchange, OpenInbox, CloseInbox, CombineTotals> action;

  template <class Action>
  [[nodiscard]] bool is() const {
    return std::holds_alternative<Action>(action);
  }
};

/// One rank's part in one operation, as plain data.
struct Schedule {
  std::vector<CallerArray> arrays;
  std::vector<Area> areas;  ///< The first ones are the caller's arrays themselves.
  std::vector<Stage> stages;
  std::vector<Exchange> exchanges;
  std::vector<Inbox> inboxes;
  std::vector<Step> steps;
  std::shared_ptr<const CallNumbers> numbers;  ///< Null unless a formula has numbers among its arguments.
  Index batch_parts = 1;                       ///< The same steps take so many parts of the batch, one after another.
  Index workspace_bytes = 0;
  Index field_bytes = 0;  ///< The most that the rank holds at any point.
  int chunks = 1;         ///< The most Exchanges that one Redistribution has.
  int rounds = 1;         ///< The Slices that pass through the workspace one after another.

  /// Whether it takes the fields for one array, in which each begins one element after the one before.
  bool needs_interleaved_fields = false;

  [[nodiscard]] bool is_callers(const View& view) const { return view.location.area < std::ssize(arrays); }

  int add_area(const Area& area) {
    areas.push_back(area);
    return static_cast<int>(areas.size()) - 1;
  }

  /// Returns its Area. All of these come before any other Area.
  int add_array(const CallerArray& array, Element element) {
    arrays.push_back(array);
    return add_area({.home = Area::Home::caller, .element = element, .array = static_cast<int>(arrays.size()) - 1});
  }

  /// A dense View in a new Area.
  View add_temporary(const Box& box, const Order& order, Element element) {
    return dense_view(box, order, add_area({.element = element, .elements = box.volume()}));
  }
};

}  // namespace dtfft::detail
