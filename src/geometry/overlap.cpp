#include "geometry/overlap.hpp"

#include <algorithm>
#include <cstdlib>
#include <numeric>

namespace dtfft::detail {
namespace {

/// Up to `most` steps of `bytes` each.
struct Stride {
  Index bytes = 0;
  Index most = 0;
};

constexpr Index most_tries = 100000;

/// Whether some numbers of steps add up to between `low` and `high` bytes. The longest Stride comes first.
bool add_up_to(std::span<const Stride> strides, Index low, Index high, Index& tries) {
  if (strides.empty() || high < 0) {
    return low <= 0 && high >= 0;
  }
  const Stride longest = strides.front();
  Index divisor = longest.bytes;
  Index rest = 0;
  for (const Stride& stride : strides.subspan(1)) {
    divisor = std::gcd(divisor, stride.bytes);
    rest += stride.bytes * stride.most;
  }
  if (high / divisor * divisor < low) {
    return false;
  }
  const Index last = std::min(longest.most, high / longest.bytes);
  for (Index steps = ceil_div(std::max<Index>(low - rest, 0), longest.bytes); steps <= last; ++steps) {
    const Index taken = steps * longest.bytes;
    ++tries;
    if (tries > most_tries || add_up_to(strides.subspan(1), low - taken, high - taken, tries)) {
      return true;
    }
  }
  return false;
}

Index stride_bytes(const PlacedView& cells, int axis) {
  return cells.view.box.count[axis] > 1 ? std::abs(cells.view.location.stride[axis]) * cells.element.bytes() : 0;
}

/// The bytes that an array covers modulo `period`, from its lowest one on. Axes that step by whole periods add none.
Index width_modulo(const Footprint& array, Index period) {
  if (array.cells == nullptr) {
    return std::min(array.addresses.bytes(), period);
  }
  Index width = array.cells->element.bytes();
  for (int axis = 0; axis < axis_count; ++axis) {
    const Index stride = stride_bytes(*array.cells, axis);
    width += stride % period == 0 ? 0 : stride * (array.cells->view.box.count[axis] - 1);
  }
  return std::min(width, period);
}

/// The period of which the arrays cover the least share. Where fields interleave, that is the stride of the axis that
/// steps over them all, and each has its own part of it.
Index sparsest_period(std::span<const Footprint> arrays, Index all_bytes) {
  const auto coverage = [&](Index period) {
    double sum = 0;
    for (const Footprint& array : arrays) {
      sum += static_cast<double>(width_modulo(array, period)) / static_cast<double>(period);
    }
    return sum;
  };
  const auto sample = std::ranges::find_if(arrays, [](const Footprint& array) { return array.cells != nullptr; });
  Index best = all_bytes;
  for (int axis = 0; sample != arrays.end() && axis < axis_count; ++axis) {
    const Index least = stride_bytes(*sample->cells, axis);
    Index period = least;
    for (int other = 0; other < axis_count; ++other) {
      const Index stride = stride_bytes(*sample->cells, other);
      period = stride > least ? std::gcd(period, stride) : period;
    }
    if (period > 0 && coverage(period) < coverage(best)) {
      best = period;
    }
  }
  return best;
}

/// For arrays that together span `all`. Two can overlap only if they do so modulo every period.
void visit_close_pairs(std::span<Footprint> arrays, ByteRange all,
                       const std::function<void(std::size_t, std::size_t)>& visit) {
  const Index period = sparsest_period(arrays, all.bytes());
  for (Footprint& array : arrays) {
    array.phase = (array.addresses.first - all.first) % period;
    array.width = width_modulo(array, period);
  }
  std::ranges::sort(arrays, {}, &Footprint::phase);
  for (std::size_t i = 0; i < arrays.size(); ++i) {
    for (std::size_t next = i + 1; next < i + arrays.size(); ++next) {
      const Footprint& other = arrays[next % arrays.size()];
      const Index distance = other.phase - arrays[i].phase + (next < arrays.size() ? 0 : period);
      if (distance >= arrays[i].width) {
        break;
      }
      if (arrays[i].addresses.overlaps(other.addresses)) {
        visit(arrays[i].number, other.number);
      }
    }
  }
}

}  // namespace

void for_each_close_pair(std::span<Footprint> arrays, const std::function<void(std::size_t, std::size_t)>& visit) {
  std::ranges::sort(arrays, {}, [](const Footprint& array) { return array.addresses.first; });
  while (!arrays.empty()) {
    ByteRange all = arrays.front().addresses;
    std::size_t count = 1;
    for (; count < arrays.size() && arrays[count].addresses.first < all.end; ++count) {
      all.end = std::max(all.end, arrays[count].addresses.end);
    }
    if (count > 1) {
      visit_close_pairs(arrays.first(count), all, visit);
    }
    arrays = arrays.subspan(count);
  }
}

bool overlap(const PlacedView& a, const PlacedView& b) {
  if (a.view.box.empty() || b.view.box.empty()) {
    return false;
  }
  std::array<Stride, std::size_t{2} * axis_count> storage{};
  std::span<Stride> strides(storage.data(), 0);
  for (const PlacedView* array : {&a, &b}) {
    for (int axis = 0; axis < axis_count; ++axis) {
      const Stride next{std::abs(array->view.location.stride[axis]) * array->element.bytes(),
                        array->view.box.count[axis] - 1};
      if (const auto same = std::ranges::find(strides, next.bytes, &Stride::bytes); same != strides.end()) {
        same->most += next.most;
      } else if (next.most > 0) {
        strides = {storage.data(), strides.size() + 1};
        strides.back() = next;
      }
    }
  }
  std::ranges::sort(storage, std::greater(), &Stride::bytes);  // Those that are not in use stay last.

  // Step up from a's lowest byte and down from b's highest. They meet if the steps cover nearly all the distance.
  const Index distance =
      b.address + bytes_spanned(b.view, b.element).end - (a.address + bytes_spanned(a.view, a.element).first);
  Index tries = 0;
  return add_up_to(strides, distance - a.element.bytes() - b.element.bytes() + 1, distance - 1, tries);
}

}  // namespace dtfft::detail
