#include "plans/schedule/exchange/halo.hpp"

#include <numeric>

#include "plans/schedule/schedule_builder.hpp"

namespace dtfft::detail {
namespace {

struct Halo {
  Decomposition boxes;
  Ghosts ghosts;       ///< On the sides that take part.
  Ghosts wall_ghosts;  ///< Beyond the sides of the grid, as far as they count as owned.
  Point extents;
  std::vector<bool> periodic;

  /// `cells`, with the wall's ghost cells on each side on which `box` touches a wall.
  [[nodiscard]] Box with_walls(Box cells, const Box& box) const {
    for (int axis = 0; axis < 3 && !box.empty(); ++axis) {
      const Index first = std::min(cells.start[axis], box.start[axis] == 0 ? -wall_ghosts[axis].low : box.start[axis]);
      const Index end =
          std::max(cells.end(axis), box.end(axis) == extents[axis] ? extents[axis] + wall_ghosts[axis].high : 0);
      cells = cells.with(axis, first, end - first);
    }
    return cells;
  }

  /// The shifts along an axis by which a periodic image of `owned` meets `outer`.
  [[nodiscard]] std::vector<Index> shifts(int axis, const Box& owned, const Box& outer) const {
    const Index period = extents[axis];
    const bool wraps = axis < std::ssize(periodic) && periodic[axis];
    const Index last = wraps ? ceil_div(ghosts[axis].high, period) * period : 0;
    std::vector<Index> found;
    for (Index shift = wraps ? -ceil_div(ghosts[axis].low, period) * period : 0; shift <= last; shift += period) {
      if (owned.start[axis] + shift < outer.end(axis) && outer.start[axis] < owned.end(axis) + shift) {
        found.push_back(shift);
      }
    }
    return found;
  }

  /// The ghost cells of `holder` that `owner` owns, in the holder's indices.
  void ghost_blocks(int owner, int holder, std::vector<Block>& blocks) const {
    const Box outer = with_walls(grown(boxes[holder], ghosts), boxes[holder]);
    const Box owned = with_walls(boxes[owner], boxes[owner]);
    for (const Index z : shifts(2, owned, outer)) {
      for (const Index y : shifts(1, owned, outer)) {
        for (const Index x : shifts(0, owned, outer)) {
          const Point shift{x, y, z, 0};
          const Box box = intersect(outer, owned.shifted(shift));
          if (!box.empty() && (owner != holder || shift != Point{})) {
            blocks.push_back({box, shift});
          }
        }
      }
    }
  }
};

Halo halo_of(const Problem& problem, const Task& task, const Decomposition& boxes) {
  const Space space = task.operation.to;
  Halo halo{boxes, {}, {}, problem.extents(space), problem.options.periodic};
  for (int axis = 0; axis < std::ssize(problem.dims); ++axis) {
    const Ghost all = problem.ghosts(space)[axis];
    halo.ghosts[axis] = {task.has_side(axis, false) ? all.low : 0, task.has_side(axis, true) ? all.high : 0};
    halo.wall_ghosts[axis] = task.has(Sides::walls) && !halo.periodic[axis] ? all : Ghost{};
  }
  return halo;
}

/// From the owners of cells to the ranks that hold them as ghost cells, or, to add, the other way.
Redistribution halo_redistribution(const Problem& problem, const Task& task, const Decomposition& boxes) {
  const Space space = task.operation.to;
  const bool fills = task.operation.type == Operation::Type::halo_fill;
  const auto blocks = [halo = halo_of(problem, task, boxes), fills](int sender, int receiver,
                                                                    std::vector<Block>& found) {
    if (fills) {
      halo.ghost_blocks(sender, receiver, found);
      return;
    }
    halo.ghost_blocks(receiver, sender, found);
    for (Block& block : found) {
      const Point back{-block.shift[0], -block.shift[1], -block.shift[2], 0};
      block = {block.box.shifted(back), back};
    }
  };
  const auto all_ranks = [ranks = problem.ranks](int /*rank*/) {
    std::vector<int> all(ranks);
    std::iota(all.begin(), all.end(), 0);
    return all;
  };
  return {.blocks = blocks,
          .receivers_of = all_ranks,
          .senders_of = all_ranks,
          .element = problem.element(space),
          .order = problem.keeps_x_fastest() ? natural_order : order_from({std::max(pencil_axis(space), 0)}),
          .sender_only_copies = true};
}

/// Sorts Views into lists in which none overlap. Of two that do, the earlier one is in an earlier list.
std::vector<Views> in_layers(const Views& views) {
  std::vector<Views> layers;
  for (const View& view : views) {
    std::size_t layer = layers.size();
    while (layer > 0 && clipped(layers[layer - 1], view.box).empty()) {
      --layer;
    }
    layers.resize(std::max(layers.size(), layer + 1));
    layers[layer].push_back(view);
  }
  return layers;
}

}  // namespace

void add_halo(const ScheduleInputs& inputs, const CallerArrays& arrays, Schedule& schedule) {
  const Problem& problem = inputs.problem;
  const Space space = inputs.task.operation.to;
  const Element element = problem.element(space);
  const Decomposition boxes = inputs.spaces.at(space).before;
  const Box box = grown(boxes[inputs.ranks.rank], problem.ghosts(space));
  Views fields;
  for (const View& owned : arrays.output()) {
    fields.push_back(owned.part(grown(owned.box, problem.ghosts(space))));
  }
  schedule.field_bytes = box.volume() * element.bytes();

  ScheduleBuilder builder(schedule, inputs);
  const Views arrived = builder.add_redistribution(
      halo_redistribution(problem, inputs.task, boxes), "halo", [&](const Slice& /*whole*/, const Views& scatter) {
        return std::vector{copy_stage("pack", box, element, fields, scatter)};
      });
  if (inputs.task.operation.type == Operation::Type::halo_fill) {
    builder.add_stage(copy_stage("unpack", box, element, arrived, fields));
    return;
  }
  for (Views& layer : in_layers(arrived)) {
    Stage add = copy_stage("add", box, element, std::move(layer), fields);
    add.write = Write::add;
    builder.add_stage(std::move(add));
  }
}

}  // namespace dtfft::detail
