#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "geometry/copy.hpp"

namespace dtfft::detail {

/// A Box and where it lies: the library's inner form of a Layout.
struct View {
  Box box;
  Location location;
  bool zero = false;        ///< Read as zeros, or written with zeros.
  int sender = -1;          ///< The rank whose message fills it, if one does.
  bool may_be_odd = false;  ///< Its Area holds real numbers, and may begin between two aligned pairs of them.

  /// The View for a Box inside this one.
  [[nodiscard]] constexpr View part(const Box& inner) const {
    View view = *this;
    view.box = inner;
    for (int axis = 0; axis < axis_count; ++axis) {
      view.location.offset += (inner.start[axis] - box.start[axis]) * location.stride[axis];
    }
    return view;
  }

  /// The same memory under other indices.
  [[nodiscard]] constexpr View shifted(const Point& by) const {
    View view = *this;
    view.box = box.shifted(by);
    return view;
  }
};

using Views = std::vector<View>;

constexpr View dense_view(const Box& box, const Order& order, int area, Index offset = 0) {
  return {box, {area, offset, dense_strides(box.count, order)}};
}

/// The Order that begins with `first`, less repeats, and goes on with the other axes, ascending.
Order order_from(const std::vector<int>& first);

/// The Order that has `axes` slowest, unless x is among them: x stays the fastest.
Order order_with_slowest(const std::vector<int>& axes);

/// A View's axes by the size of their strides. Those of length 1 come last.
Order order_of(const View& view);

/// Whether two Views of one Box put every element in the same place.
bool same_location(const View& a, const View& b);

/// Whether a View is one run of memory, with its elements in this order.
bool is_contiguous(const View& view, const Order& order);

/// Whether each stride steps over all that the smaller ones span, so that a place tells its indices by division.
bool is_nested(const View& view);

/// The lowest and the highest offset of a View's elements.
std::pair<Index, Index> offset_range(const View& view);

/// The bytes from `first` up to `end`.
struct ByteRange {
  Index first = 0;
  Index end = 0;

  [[nodiscard]] constexpr Index bytes() const { return end - first; }
  [[nodiscard]] constexpr bool overlaps(const ByteRange& other) const {
    return std::max(first, other.first) < std::min(end, other.end);
  }
};

/// The bytes of its Area between which a View's elements lie.
ByteRange bytes_spanned(const View& view, Element element);

/// The parts of `views` inside `box`.
Views clipped(const Views& views, const Box& box);

/// The only View, if there is one and it holds all of `box`.
std::optional<View> sole_view(const Views& views, const Box& box);

/// One View instead of many, if together they are `box`, dense in this order. Otherwise `views`.
Views merged(Views views, const Box& box, const Order& order);

/// The Copy of what two Views have in common, if they have any.
std::optional<Copy> copy_between(const View& from, const View& to);

}  // namespace dtfft::detail
