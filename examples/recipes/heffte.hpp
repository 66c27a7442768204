// A plan that works on the boxes of a code for heFFTe. dtfft always halves its own x, so the axes are rotated until
// `r2c_direction` comes first. The arrays stay as they are.
#pragma once

#include <dtfft/dtfft.hpp>

/// Axis `first` of the box3d becomes x.
template <class Box3d>
dtfft::Layout layout_of_box(const Box3d& box, int first) {
  dtfft::Layout layout{.size = 1};
  for (const int axis : box.order) {
    const int ours = (axis + 3 - first) % 3;
    layout.start[ours] = box.low[axis];
    layout.count[ours] = box.high[axis] - box.low[axis] + 1;
    layout.stride[ours] = layout.size;
    layout.size *= layout.count[ours];
  }
  return layout.volume() > 0 ? layout : dtfft::Layout{};
}

/// `Plan` is dtfft::Plan<std::complex<double>> for fft3d, and dtfft::Plan<double, std::complex<double>> for fft3d_r2c.
template <class Plan, class Box3d>
Plan plan_like_heffte(MPI_Comm comm, const dtfft::Dims& n, dtfft::Device device, const Box3d& inbox,
                      const Box3d& outbox, int r2c_direction = 0) {
  return Plan(comm, {n[r2c_direction], n[(r2c_direction + 1) % 3], n[(r2c_direction + 2) % 3]},
              {.device = device,
               .normalize = dtfft::Normalize::forward,
               .layouts = {{dtfft::Space::physical, layout_of_box(inbox, r2c_direction)},
                           {dtfft::Space::spectral, layout_of_box(outbox, r2c_direction)}}});
}
