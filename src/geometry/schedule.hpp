#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "geometry/stage.hpp"

namespace dtfft::detail {

/// Memory that Views and Messages refer to by number. The caller's arrays come first: these three, and then an input
/// and an output for each further field that has arrays of its own.
constexpr int input_area = 0;
constexpr int output_area = 1;
constexpr int multiplier_area = 2;

/// The Area of one field's input or output, given that of the first field's.
constexpr Index area_of_field(int first_area, Index field) {
  return field == 0 ? first_area : 2 * field + 1 + first_area;
}

struct Area {
  enum class Home { input, output, multiplier, workspace, peer };

  Home home = Home::workspace;
  Element element{};
  Index elements = 0;
  Index offset = 0;  ///< Bytes from the start of its home. A peer's own Schedule says where its Area lies.
  int inbox = -1;    ///< If it is an Inbox, of this rank or of a peer, its number.
  int rank = -1;     ///< The peer.
  int field = 0;     ///< Whose input or output is its home.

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

/// An Area that other ranks of the node write to directly. All ranks of a node have as many Inboxes.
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

struct Step {
  std::string name;
  std::variant<RunStage, StartExchange, FinishExchange, OpenInbox, CloseInbox> action;

  template <class Action>
  [[nodiscard]] bool is() const {
    return std::holds_alternative<Action>(action);
  }
};

/// How the same steps take one part of the batch after another.
struct BatchParts {
  Index count = 1;
  Index arrays = 0;              ///< The fields of a part, if each has its own arrays.
  std::array<Index, 3> bytes{};  ///< Otherwise, how far apart the parts lie in the input, output and multiplier.
};

/// One rank's part in one operation, as plain data.
struct Schedule {
  std::vector<Area> areas;
  int caller_areas = 0;  ///< So many of them are the caller's arrays.
  std::vector<Stage> stages;
  std::vector<Exchange> exchanges;
  std::vector<Inbox> inboxes;
  std::vector<Step> steps;
  BatchParts parts;
  Index workspace_bytes = 0;
  Index field_bytes = 0;  ///< The most that the rank holds at any point.
  int chunks = 1;         ///< The most Exchanges that one Redistribution has.
  int rounds = 1;         ///< The Slices that pass through the workspace one after another.

  [[nodiscard]] bool is_callers(const View& view) const { return view.location.area < caller_areas; }

  int add_area(const Area& area) {
    areas.push_back(area);
    return static_cast<int>(areas.size()) - 1;
  }

  /// A dense View in a new Area.
  View add_temporary(const Box& box, const Order& order, Element element) {
    return dense_view(box, order, add_area({.element = element, .elements = box.volume()}));
  }
};

}  // namespace dtfft::detail
