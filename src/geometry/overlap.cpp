#include "geometry/overlap.hpp"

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

}  // namespace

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
