// Runs the solver of docs/formulas.md, and compares it with the Taylor-Green vortex's series in time.
#include <complex>
#include <dtfft/dtfft.hpp>
#include <fstream>
#include <numbers>
#include <sstream>

#include "support/on_device.hpp"

namespace dtfft::test {
namespace {

TEST(FormulasPage, SolvesTheTaylorGreenVortex) {
  MPI_Comm comm = MPI_COMM_WORLD;
  std::ostringstream file;
  file << std::ifstream(SOLVER_FORMULA).rdbuf();
  const std::string text = file.str();

#include "solver.inc"

  // The energy starts at 1/8, and falls at the rate 3 nu / 4. The third component grows as
  // t (cos 2x + cos 2y) sin 2z / 8, which tests the product and the projection.
  const double time = 0.1;
  EXPECT_NEAR(energy, 0.125 - 0.75 * nu * time, 2e-6);
  plan.layout(Space::spectral).for_each([&](Cell mode) {
    if (mode.x == 2 && mode.y == 0 && mode.z == 2) {
      EXPECT_NEAR(w[mode.index].imag(), -time / 32, 1e-5);
    }
  });
}

}  // namespace
}  // namespace dtfft::test
