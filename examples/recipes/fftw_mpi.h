/* A real plan that works in place on the arrays of a code for FFTW-MPI. */
#pragma once

#include <dtfft/dtfft.h>
#include <stddef.h>

/* `n` is FFTW's n0, n1, n2. The five sizes are those that fftw_mpi_local_size_3d_transposed returned for
   n0, n1, n2/2+1. `transposed` is true where the code has FFTW_MPI_TRANSPOSED_OUT. */
static inline int plan_like_fftw(MPI_Comm comm, const int64_t n[3], int64_t alloc_local, int64_t local_n0,
                                 int64_t local_0_start, int64_t local_n1, int64_t local_1_start, int transposed,
                                 dtfft_plan* plan) {
  const int64_t dims[3] = {n[2], n[1], n[0]};
  const int64_t modes = n[2] / 2 + 1;
  const dtfft_layout real = {
      {0, 0, local_0_start}, {n[2], n[1], local_n0}, {1, 2 * modes, 2 * modes * n[1]}, 0, 2 * alloc_local};
  const dtfft_layout in_order = {
      {0, 0, local_0_start}, {modes, n[1], local_n0}, {1, modes, modes * n[1]}, 0, alloc_local};
  const dtfft_layout by_n1 = {{0, local_1_start, 0}, {modes, local_n1, n[0]}, {1, modes * n[0], modes}, 0, alloc_local};

  dtfft_options options = NULL;
  dtfft_options_create(&options);
  dtfft_options_set(options, "in_place", "true");
  dtfft_options_set(options, "grid", "slab");
  dtfft_options_set_layout(options, DTFFT_PHYSICAL, &real);
  dtfft_options_set_layout(options, DTFFT_SPECTRAL, transposed ? &by_n1 : &in_order);
  const int status = dtfft_plan_create(comm, 3, dims, DTFFT_R2C, DTFFT_DOUBLE, options, plan);
  dtfft_options_destroy(&options);
  return status;
}
