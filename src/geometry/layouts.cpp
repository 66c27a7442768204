#include "geometry/layouts.hpp"

#include <cstdlib>

#include "support/names.hpp"

namespace dtfft::detail {
namespace {

/// Beyond this, sums of products of strides and counts could overflow.
constexpr double largest_span = 0x1p57;

std::string point_text(const Point& p) { return fmt::format("({}, {}, {})", p[0], p[1], p[2]); }

/// A step between two elements that share a place, if there is one.
std::optional<Point> aliasing_step(const View& view) {
  const Point& count = view.box.count;
  const Point& stride = view.location.stride;
  if (is_nested(view)) {
    return std::nullopt;
  }
  // Strides may interleave without aliasing. Try all steps on the two shorter axes, and solve for the third.
  std::array axes{0, 1, 2};
  std::sort(axes.begin(), axes.end(), [&](int i, int j) { return count[i] < count[j]; });
  const auto [a, b, c] = axes;
  Point step{};
  if (stride[c] == 0) {
    step[c] = 1;
    return step;
  }
  for (step[a] = 0; step[a] < count[a]; ++step[a]) {
    for (step[b] = step[a] == 0 ? 1 : 1 - count[b]; step[b] < count[b]; ++step[b]) {
      const Index distance = step[a] * stride[a] + step[b] * stride[b];
      step[c] = -distance / stride[c];
      if (distance % stride[c] == 0 && std::abs(step[c]) < count[c]) {
        return step;
      }
    }
  }
  return std::nullopt;
}

Index covered(const Boxes& boxes, const Box& region) {
  Index volume = 0;
  for (const Box& box : boxes) {
    volume += intersect(box, region).volume();
  }
  return volume;
}

}  // namespace

Box grown(const Box& box, const Ghosts& ghosts) {
  Box outer = box;
  for (int axis = 0; axis < 3 && !box.empty(); ++axis) {
    outer.start[axis] -= ghosts[axis].low;
    outer.count[axis] += ghosts[axis].low + ghosts[axis].high;
  }
  return outer;
}

Box box_of(const Layout& layout, Index batch) {
  if (layout.count[0] == 0 || layout.count[1] == 0 || layout.count[2] == 0) {
    return {};
  }
  return {{layout.start[0], layout.start[1], layout.start[2], 0},
          {layout.count[0], layout.count[1], layout.count[2], batch}};
}

View view_of(const Layout& layout, Index batch, int area) {
  return {box_of(layout, batch),
          {area, layout.offset, {layout.stride[0], layout.stride[1], layout.stride[2], layout.size}}};
}

FastestAxis fastest_axis_of(const Layout& layout) {
  const int axis = order_of(view_of(layout, 1, 0))[0];
  return layout.volume() > 1 ? FastestAxis{axis, std::abs(layout.stride[axis])} : FastestAxis{};
}

Layout dense_layout(const Box& box, const Order& order, const Ghosts& ghosts, Index least_pitch) {
  Box outer = grown(box.with(batch_axis, 0, 1), ghosts);
  if (!outer.empty()) {
    outer.count[order[0]] = std::max(outer.count[order[0]], least_pitch);
  }
  const Location location = dense_view(outer, order, 0).part(box).location;
  Layout layout{.offset = location.offset, .size = outer.volume()};
  for (int axis = 0; axis < 3; ++axis) {
    layout.start[axis] = box.start[axis];
    layout.count[axis] = box.count[axis];
    layout.stride[axis] = location.stride[axis];
  }
  return layout;
}

void check_layout(const Layout& layout, const Point& extents, const Ghosts& ghosts, std::string_view whose) {
  const bool empty = box_of(layout, 1).empty();
  double span = std::abs(static_cast<double>(layout.offset));
  for (int axis = 0; axis < 3; ++axis) {
    const Index start = layout.start[axis];
    const Index count = layout.count[axis];
    if (count < 0 || (!empty && (start < 0 || count > extents[axis] - start))) {
      refuse("{} has start {} and count {} on {}, but that axis has {} points.", whose, start, count, axis_names[axis],
             extents[axis]);
    }
    span += std::abs(static_cast<double>(layout.stride[axis])) *
            (static_cast<double>(count) + static_cast<double>(ghosts[axis].low + ghosts[axis].high));
  }
  if (layout.size < 0 || static_cast<double>(layout.size) * static_cast<double>(extents[batch_axis]) > largest_span ||
      (!empty && span > largest_span)) {
    refuse("{} has a size, offset or stride that is negative or overflows: size {}, offset {}, strides {}, {}, {}.",
           whose, layout.size, layout.offset, layout.stride[0], layout.stride[1], layout.stride[2]);
  }
  if (empty) {
    return;
  }
  const View inner = view_of(layout, 1, 0);
  const View outer = inner.part(grown(inner.box, ghosts));
  const auto [lowest, highest] = offset_range(outer);
  if (lowest < 0 || highest >= layout.size) {
    refuse("{} puts elements, ghost cells included, at {} to {}, but its size is {}. They must lie in 0 to size - 1.",
           whose, lowest, highest, layout.size);
  }
  if (const auto step = aliasing_step(outer)) {
    refuse(
        "{} has strides {}, {}, {} that alias: with counts {}, ghost cells included, elements {} apart share a place.",
        whose, layout.stride[0], layout.stride[1], layout.stride[2], point_text(outer.box.count), point_text(*step));
  }
}

void check_no_overlap(const Boxes& boxes, int rank, std::string_view space) {
  for (int other = rank + 1; other < std::ssize(boxes); ++other) {
    if (const Box common = intersect(boxes[rank], boxes[other]); !common.empty()) {
      refuse("the {} boxes of ranks {} and {} overlap, for one at {}. Each point needs exactly one owner.", space, rank,
             other, point_text(common.start));
    }
  }
}

void check_no_gap(const Boxes& boxes, const Point& extents, std::string_view space) {
  Box gap = Box{{}, extents}.with(batch_axis, 0, 1);
  if (covered(boxes, gap) == gap.volume()) {
    return;
  }
  for (int axis = 2; axis >= 0; --axis) {
    while (gap.count[axis] > 1) {
      const Box half = gap.part(axis, 0, 2);
      gap = covered(boxes, half) < half.volume() ? half : gap.part(axis, 1, 2);
    }
  }
  std::vector<std::string> beside;
  const Box around = grown(gap, {{{1}, {1}, {1}}});
  for (int rank = 0; rank < std::ssize(boxes); ++rank) {
    if (!intersect(boxes[rank], around).empty()) {
      beside.push_back(fmt::format("rank {}", rank));
    }
  }
  refuse("the {} boxes of ranks 0 to {} leave a gap, for one at {}{}{}. Each point needs exactly one owner.", space,
         boxes.size() - 1, point_text(gap.start), beside.empty() ? "" : ", next to ", listed(beside, " and "));
}

}  // namespace dtfft::detail
