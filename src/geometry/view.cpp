#include "geometry/view.hpp"

#include <cstdlib>
#include <tuple>

namespace dtfft::detail {

Order order_from(const std::vector<int>& first) {
  Order order = natural_order;
  const auto position = [&](int axis) {
    return std::pair(std::find(first.begin(), first.end(), axis) - first.begin(), axis);
  };
  std::sort(order.begin(), order.end(), [&](int a, int b) { return position(a) < position(b); });
  return order;
}

Order order_with_slowest(const std::vector<int>& axes) {
  Order order = natural_order;
  const auto other = [&](int axis) { return std::find(axes.begin(), axes.end(), axis) == axes.end(); };
  if (other(0)) {
    std::stable_partition(order.begin(), order.end(), other);
  }
  return order;
}

Order order_of(const View& view) {
  Order order = natural_order;
  const auto position = [&](int axis) {
    return std::tuple(view.box.count[axis] == 1, std::abs(view.location.stride[axis]), axis);
  };
  std::sort(order.begin(), order.end(), [&](int a, int b) { return position(a) < position(b); });
  return order;
}

bool same_location(const View& a, const View& b) {
  for (int axis = 0; axis < axis_count; ++axis) {
    if (a.box.count[axis] > 1 && a.location.stride[axis] != b.location.stride[axis]) {
      return false;
    }
  }
  return a.box == b.box && a.location.area == b.location.area && a.location.offset == b.location.offset &&
         a.zero == b.zero;
}

bool is_contiguous(const View& view, const Order& order) {
  return same_location(view, dense_view(view.box, order, view.location.area, view.location.offset));
}

bool is_nested(const View& view) {
  Index span = 0;
  for (const int axis : order_of(view)) {
    if (view.box.count[axis] > 1 && std::abs(view.location.stride[axis]) <= span) {
      return false;
    }
    span += std::abs(view.location.stride[axis]) * (view.box.count[axis] - 1);
  }
  return true;
}

std::pair<Index, Index> offset_range(const View& view) {
  std::pair range(view.location.offset, view.location.offset);
  for (int axis = 0; axis < axis_count; ++axis) {
    const Index span = view.location.stride[axis] * (view.box.count[axis] - 1);
    (span < 0 ? range.first : range.second) += span;
  }
  return range;
}

ByteRange bytes_spanned(const View& view, Element element) {
  const auto [lowest, highest] = offset_range(view);
  return view.box.empty() ? ByteRange{} : ByteRange{lowest * element.bytes(), (highest + 1) * element.bytes()};
}

Views clipped(const Views& views, const Box& box) {
  Views inside;
  for (const View& view : views) {
    if (const Box common = intersect(view.box, box); !common.empty()) {
      inside.push_back(view.part(common));
    }
  }
  return inside;
}

std::optional<View> sole_view(const Views& views, const Box& box) {
  return views.size() == 1 && views[0].box == box && !views[0].zero ? std::optional(views[0]) : std::nullopt;
}

Views merged(Views views, const Box& box, const Order& order) {
  if (views.empty()) {
    return views;
  }
  View whole = dense_view(box, order, views[0].location.area);
  whole.may_be_odd = views[0].may_be_odd;
  whole.location.offset = views[0].location.offset - whole.part(views[0].box).location.offset;
  Index covered = 0;
  for (const View& view : views) {
    covered += same_location(view, whole.part(view.box)) ? view.box.volume() : 0;
  }
  return covered == box.volume() ? Views{whole} : views;
}

std::optional<Copy> copy_between(const View& from, const View& to) {
  const Box common = intersect(from.box, to.box);
  if (common.empty()) {
    return std::nullopt;
  }
  const Location target = to.part(common).location;
  if (from.zero || to.zero) {
    return Copy{common.count, target, target, Write::zero};
  }
  return Copy{common.count, from.part(common).location, target};
}

}  // namespace dtfft::detail
