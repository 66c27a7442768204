/* A program with FFTW built in, whose plan with engine=fftw loads a second copy. Both must give the same modes. */
#include <dtfft/dtfft.h>
#include <fftw3.h>
#include <math.h>
#include <stdio.h>

enum { n = 16 };

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  static fftw_complex field[n * n];
  static fftw_complex by_fftw[n * n];
  static fftw_complex by_dtfft[n * n];
  fftw_plan own = fftw_plan_dft_2d(n, n, field, by_fftw, FFTW_FORWARD, FFTW_MEASURE);
  for (int i = 0; i < n * n; ++i) {
    field[i][0] = sin(i);
  }

  const int64_t dims[] = {n, n};
  dtfft_plan plan = NULL;
  int failed = dtfft_plan_create(MPI_COMM_SELF, 2, dims, DTFFT_C2C, DTFFT_DOUBLE, NULL, &plan);
  fftw_execute(own);
  failed = failed || dtfft_execute(plan, DTFFT_FORWARD, field, by_dtfft);
  dtfft_layout modes = {0};
  failed = failed || dtfft_plan_layout(plan, DTFFT_SPECTRAL, &modes);
  double error = 0;
  for (int i = 0; i < n * n; ++i) {
    const double* const mode = by_dtfft[dtfft_at(&modes, i % n, i / n, 0)];
    error += hypot(by_fftw[i][0] - mode[0], by_fftw[i][1] - mode[1]);
  }
  printf("status %d, error %g\n", failed, error);
  dtfft_plan_destroy(&plan);
  fftw_destroy_plan(own);
  MPI_Finalize();
  return failed || !(error < 1e-10);
}
