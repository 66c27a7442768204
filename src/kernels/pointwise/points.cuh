#pragma once

#include "kernels/pointwise/program.cuh"

// The point kernel, which runs a Program that no line kernel takes in. point_list.cpp writes the struct `Spec`.
namespace dtfft::detail {

template <class Spec>
DTFFT_INLINE Site site_of_point(const Points& points, unsigned number) {
  Site site;
  DTFFT_UNROLL
  for (int digit = 0; digit < 3; ++digit) {
    site.index[Spec::axis_of_digit(digit)] = take_digit(number, points.extent[digit]);
  }
  site.index[Spec::axis_of_digit(3)] = number;
  return site;
}

/// A thread starts the loads of several points before it stores any. `shared` has a word for each thread, and then the
/// bins.
template <class Spec>
DTFFT_INLINE void run_points(const Points& points, const typename Spec::Formula::Arguments& arguments, double* shared) {
  using Formula = typename Spec::Formula;
  constexpr unsigned block_points = Spec::threads * Spec::points_at_once;
  ThreadTotals<Formula, Spec::threads, Spec::bin_copies> totals(arguments.box, shared + Spec::threads);
  for (unsigned first = blockIdx.x * block_points + threadIdx.x; first < points.count;
       first += gridDim.x * block_points) {
    Site sites[Spec::points_at_once];
    typename Formula::Values values[Spec::points_at_once];
    DTFFT_UNROLL
    for (int i = 0; i < Spec::points_at_once; ++i) {
      const unsigned number = first + i * Spec::threads;
      sites[i] = site_of_point<Spec>(points, number < points.count ? number : first);
      Formula::load(arguments, sites[i], values[i]);
    }
    DTFFT_UNROLL
    for (int i = 0; i < Spec::points_at_once; ++i) {
      Formula::calculate(arguments, sites[i], values[i]);
    }
    DTFFT_UNROLL
    for (int i = 0; i < Spec::points_at_once; ++i) {
      if (first + i * Spec::threads < points.count) {
        Formula::store(arguments, sites[i], values[i]);
        totals.add(values[i]);
      }
    }
  }
  totals.finish(shared);
}

}  // namespace dtfft::detail
