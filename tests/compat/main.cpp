// Usage: fftw_mpi_layer_test [options of GoogleTest] [multiple]. The last asks for MPI_THREAD_MULTIPLE.
// The usual main is not used, since it brings a second copy of dtfft.
#include <fftw3-mpi.h>
#include <gtest/gtest.h>

int main(int argc, char** argv) {
  GTEST_FLAG_SET(brief, true);
  testing::InitGoogleTest(&argc, argv);
  int level = 0;
  MPI_Init_thread(nullptr, nullptr, argc > 1 ? MPI_THREAD_MULTIPLE : MPI_THREAD_FUNNELED, &level);
  fftw_init_threads();
  fftw_mpi_init();
  fftwf_mpi_init();
  int failed = RUN_ALL_TESTS();
  MPI_Allreduce(MPI_IN_PLACE, &failed, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
  fftwf_mpi_cleanup();
  fftw_mpi_cleanup();
  MPI_Finalize();
  return failed;
}
