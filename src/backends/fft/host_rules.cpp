#include "backends/fft/host_rules.hpp"

#include <algorithm>

namespace dtfft::detail {
namespace {

/// The largest plane that is kept in cache between two axes. Past it, two passes are as fast.
constexpr Index largest_plane_bytes = Index{10} << 20;

}  // namespace

bool joins_in_host_cache(const EngineContext& context, const AxisFfts& group, const AxisFft& next) {
  const Index plane = group.back().full() * next.length;
  const int threads = context.options.threads.value();
  return group.size() == 1 && plane * context.spectral.bytes() <= largest_plane_bytes &&
         (threads == 1 || context.elements_per_rank / plane >= threads);
}

Order host_block_order(const StagePair& stages) {
  const std::vector<int> next = axes_of(stages.second);
  if (next.size() > 1) {
    return order_from(next);  // A block of the second Stage is one plane.
  }
  if (stages.first.empty()) {
    return natural_order;
  }
  const int last = stages.first.back().axis;
  const bool turns = !next.empty() && next[0] != last;
  return order_from({last, turns ? 3 - last - next[0] : 0});
}

Order host_block_order_for_caller(const StagePair& stages) {
  const Order usual = host_block_order(stages);
  std::vector<int> fastest = stages.callers_axes;
  if (fastest.empty() || fastest == std::vector{usual[0]}) {
    return usual;
  }
  for (const AxisFfts* ffts : {&stages.first, &stages.second}) {
    if (const std::vector<int> plane = axes_of(*ffts); plane.size() > 1) {
      if (std::ranges::count(plane, fastest.back()) == 0) {
        return usual;  // Planes that cross the caller's rows go several at a time, which is slow on either side.
      }
      fastest.insert(fastest.end(), plane.begin(), plane.end());
      return order_from(fastest);
    }
  }
  // Short rows are slower to write than to read, so the first Stage's axis is the slowest.
  const std::vector<int> written = axes_of(stages.first);
  for (int axis = 0; axis < 3; ++axis) {
    if (std::ranges::count(written, axis) == 0) {
      fastest.push_back(axis);
    }
  }
  return order_from(fastest);
}

}  // namespace dtfft::detail
