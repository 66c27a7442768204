// Runs the FFTW recipe of examples/recipes beside FFTW-MPI, on the same arrays.
#include <dtfft/dtfft.h>
#include <fftw3-mpi.h>

#include <algorithm>

#include "recipes/fftw_mpi.h"
#include "support/on_device.hpp"

namespace dtfft::test {
namespace {

void compare_with_fftw(const std::array<Index, 3>& n, bool transposed) {
  ptrdiff_t local_n0 = 0;
  ptrdiff_t local_0_start = 0;
  ptrdiff_t local_n1 = 0;
  ptrdiff_t local_1_start = 0;
  const Index modes = n[2] / 2 + 1;
  const Index alloc_local = fftw_mpi_local_size_3d_transposed(n[0], n[1], modes, MPI_COMM_WORLD, &local_n0,
                                                              &local_0_start, &local_n1, &local_1_start);
  std::vector<double> theirs(2 * alloc_local);
  fftw_plan fftw =
      fftw_mpi_plan_dft_r2c_3d(n[0], n[1], n[2], theirs.data(), reinterpret_cast<fftw_complex*>(theirs.data()),
                               MPI_COMM_WORLD, FFTW_ESTIMATE | (transposed ? FFTW_MPI_TRANSPOSED_OUT : 0));
  Random random(rank_in());
  std::ranges::generate(theirs, [&] { return random.real(); });
  const std::vector<double> field = theirs;
  std::vector<double> ours = field;
  fftw_execute(fftw);
  fftw_destroy_plan(fftw);

  dtfft_plan plan = nullptr;
  ASSERT_EQ(plan_like_fftw(MPI_COMM_WORLD, n.data(), alloc_local, local_n0, local_0_start, local_n1, local_1_start,
                           transposed ? 1 : 0, &plan),
            DTFFT_SUCCESS)
      << dtfft_last_error();
  EXPECT_EQ(dtfft_execute(plan, DTFFT_FORWARD, ours.data(), ours.data()), DTFFT_SUCCESS);
  double error = 0;
  for (Index i = 0; i < 2 * modes * (transposed ? local_n1 * n[0] : local_n0 * n[1]); ++i) {
    error += std::abs(ours[i] - theirs[i]);
  }
  EXPECT_EQ(dtfft_execute(plan, DTFFT_BACKWARD, ours.data(), ours.data()), DTFFT_SUCCESS);
  for (Index i = 0; i < 2 * modes * local_n0 * n[1]; ++i) {
    error += i % (2 * modes) < n[2] ? std::abs(ours[i] / static_cast<double>(n[0] * n[1] * n[2]) - field[i]) : 0;
  }
  EXPECT_LT(error, 1e-8);
  dtfft_plan_destroy(&plan);
}

TEST(FftwRecipe, GivesTheArraysOfFftwMpi) {
  fftw_mpi_init();
  for (const auto& n : {std::array<Index, 3>{30, 30, 30}, {5, 9, 7}, {9, 2, 12}}) {
    compare_with_fftw(n, false);
    compare_with_fftw(n, true);
  }
}

}  // namespace
}  // namespace dtfft::test
