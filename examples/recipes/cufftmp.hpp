// A plan with the slabs that cuFFTMp has for CUFFT_XT_FORMAT_INPLACE and CUFFT_XT_FORMAT_INPLACE_SHUFFLED.
#pragma once

#include <complex>
#include <dtfft/dtfft.hpp>

/// The sizes are cuFFTMp's, so z is the fastest axis and is halved.
inline dtfft::Plan<float, std::complex<float>> plan_like_cufftmp(MPI_Comm comm, int x, int y, int z,
                                                                 dtfft::Device device) {
  return {comm, {z, y, x}, {.device = device, .in_place = true, .grid = dtfft::Grid::slab()}};
}
