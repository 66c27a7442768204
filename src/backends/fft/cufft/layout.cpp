#include "backends/fft/cufft/layout.hpp"

namespace dtfft::detail {
namespace {

/// The loops over the axes that are not transformed, merged where one continues another on both sides.
std::vector<Loop> outer_loops(const std::vector<int>& transformed, const View& in, const View& out) {
  Point count = in.box.count;
  for (const int axis : transformed) {
    count[axis] = 1;
  }
  const Copy nest = canonical({count, in.location, out.location});
  std::vector<Loop> loops;
  for (int axis = 0; axis < axis_count && nest.count[axis] > 1; ++axis) {
    loops.push_back({nest.count[axis], nest.from.stride[axis], nest.to.stride[axis]});
  }
  return loops;
}

bool nests(const std::vector<int>& axes, const View& view) {
  Index inner = 1;
  Index span = 1;
  for (const int axis : axes) {
    const Index stride = view.location.stride[axis];
    if (stride < span || stride % inner != 0) {
      return false;
    }
    inner = stride;
    span = stride * view.box.count[axis];
  }
  return true;
}

/// cuFFT reads real data as if it were complex: every call, and for an even length every line, starts on an even index.
bool real_side_fits(const CufftLayout& layout, const AxisFft& fft, const View& real) {
  const auto step = [&](const Loop& loop) {
    const Index real_step = fft.forward() ? loop.in : loop.out;
    return loop.count == 1 ? 0 : real_step;
  };
  Index starts = real.location.offset | step(layout.calls);
  if (fft.length % 2 == 0) {
    starts |= step(layout.batch);
    for (std::size_t i = 1; i < layout.axes.size(); ++i) {
      starts |= step(layout.axes[i]);
    }
  }
  return starts % 2 == 0 && !real.may_be_odd && real.location.stride[fft.axis] == 1;
}

}  // namespace

std::optional<CufftLayout> cufft_layout(const std::vector<AxisFft>& ffts, const View& in, const View& out) {
  std::vector<AxisFft> ascending = ffts;
  std::sort(ascending.begin(), ascending.end(), [](const AxisFft& a, const AxisFft& b) { return a.axis < b.axis; });
  const std::vector<int> axes = axes_of(ascending);
  std::vector<Loop> loops = outer_loops(axes, in, out);
  const bool positive = std::all_of(loops.begin(), loops.end(), [](const Loop& l) { return l.in > 0 && l.out > 0; });
  if (loops.size() > 2 || !positive || !nests(axes, in) || !nests(axes, out)) {
    return std::nullopt;
  }
  // Without a batch its distance means nothing, but cuFFT checks it.
  const auto span = [&](const View& view) { return view.location.stride[axes.back()] * view.box.count[axes.back()]; };
  loops.resize(2, {1, span(in), span(out)});

  CufftLayout layout{{}, loops[0], loops[1]};
  for (const AxisFft& fft : ascending) {
    layout.axes.push_back({fft.length, in.location.stride[fft.axis], out.location.stride[fft.axis]});
  }
  const AxisFft& innermost = ascending.front();
  if (innermost.halves && !real_side_fits(layout, innermost, innermost.forward() ? in : out)) {
    return std::nullopt;
  }
  return layout;
}

}  // namespace dtfft::detail
