// Applies a local potential to plane waves with one convolve, which never stores or sends the zero padding. The
// physical field is the cube around the sphere of coefficients, with the wave vector G at the index G + g. The
// multiplier is then V(-r), which is real.
#pragma once

#include <complex>
#include <dtfft/dtfft.hpp>
#include <vector>

/// For wave vectors from -g to g on each axis, and a potential on a grid of `n` points.
inline dtfft::Plan<std::complex<double>> plan_for_plane_waves(MPI_Comm comm, const dtfft::Dims& n,
                                                              const dtfft::Dims& g) {
  return {comm,
          n,
          {.normalize = dtfft::Normalize::backward,
           .multiplier = dtfft::Multiplier::real,
           .support = {2 * g[0] + 1, 2 * g[1] + 1, 2 * g[2] + 1}}};
}

/// `potential(x, y, z)` is V at a point of the grid.
template <class Potential>
std::vector<double> multiplier_for(const dtfft::AnyPlan& plan, Potential potential) {
  const dtfft::Dims n = plan.dims();
  const dtfft::Layout grid = plan.layout(dtfft::Space::spectral);
  std::vector<double> multiplier(grid.size);
  grid.for_each([&](dtfft::Cell at) {
    multiplier[at.index] = potential((n[0] - at.x) % n[0], (n[1] - at.y) % n[1], (n[2] - at.z) % n[2]);
  });
  return multiplier;
}
