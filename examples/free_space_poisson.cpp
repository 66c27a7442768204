// Hockney's method for the potential of an isolated mass: a convolution with the Green's function on a grid that is
// twice as long, so that no periodic image reaches the mass. With `support`, the density and the potential are not
// padded. The density is a Gaussian, whose potential is known.
#include <complex>
#include <numbers>

#include "program.hpp"

namespace {

using dtfft::Cell, dtfft::Index, dtfft::Layout, dtfft::Space;
using Plan = dtfft::Plan<double, std::complex<double>>;
using Field = dtfft::Buffer<double>;

constexpr double pi = std::numbers::pi;
constexpr double sigma = 0.08;  // The box is 1 long.

/// The mean of 1/r over a cube of side 1, seen from its centre.
constexpr double mean_inverse_distance = 2.3800773639795536;

DTFFT_HOST_DEVICE double distance_from_centre(Cell c, Index n) {
  const auto from_centre = [n](Index i) { return (static_cast<double>(i) + 0.5) / static_cast<double>(n) - 0.5; };
  const double x = from_centre(c.x);
  const double y = from_centre(c.y);
  const double z = from_centre(c.z);
  return std::sqrt(x * x + y * y + z * z);
}

/// The spectrum of -1/(4 pi r) times a cell's volume, in the spectral layout of `solver`. It is real, since the
/// function is even. The function fills the whole grid, so it needs a plan without `support`.
Field greens_spectrum(const Plan& solver, dtfft::Options options, Index n) {
  const Layout spectral = solver.layout(Space::spectral);
  options.layouts[Space::spectral] = spectral;
  Plan whole(MPI_COMM_WORLD, solver.dims(), options);
  Field function = whole.allocate_physical();
  const double h = 1 / static_cast<double>(n);
  double* const g = function.data();
  example::parallel_for(options.device, whole.layout(Space::physical), [=] DTFFT_HOST_DEVICE(Cell c) {
    const auto square = [n](Index i) { return static_cast<double>(i <= n ? i * i : (2 * n - i) * (2 * n - i)); };
    const double cells = std::sqrt(square(c.x) + square(c.y) + square(c.z));
    g[c.index] = -h * h / (4 * pi) * (cells > 0 ? 1 / cells : mean_inverse_distance);
  });
  auto spectrum = whole.allocate_spectral();
  whole.forward(function, spectrum);

  Field real_part(options.device, spectral.size);
  const auto* const parts = reinterpret_cast<const double*>(spectrum.data());
  double* const factors = real_part.data();
  example::parallel_for(options.device, spectral,
                        [=] DTFFT_HOST_DEVICE(Cell c) { factors[c.index] = parts[2 * c.index]; });
  whole.synchronize();
  return real_part;
}

void solve(example::CommandLine& command_line) {
  const Index n = command_line.take_count("n", "64");
  const dtfft::Options common = command_line.plan_options();
  dtfft::Options options = common;
  options.support = {n, n, n};
  options.normalize = dtfft::Normalize::backward;
  options.multiplier = dtfft::Multiplier::real;
  Plan solver(MPI_COMM_WORLD, {2 * n, 2 * n, 2 * n}, options);
  const Field green = greens_spectrum(solver, common, n);

  const Layout box = solver.layout(Space::physical);
  Field density = solver.allocate_physical();
  Field potential = solver.allocate_physical();
  double* const rho = density.data();
  example::parallel_for(options.device, box, [=] DTFFT_HOST_DEVICE(Cell c) {
    const double r = distance_from_centre(c, n) / sigma;
    rho[c.index] = std::exp(-r * r / 2) / std::pow(2 * pi * sigma * sigma, 1.5);
  });

  solver.convolve(green, density, potential);

  const double* const phi = potential.data();
  const double squares = example::parallel_sum(options.device, box, [=] DTFFT_HOST_DEVICE(Cell c) {
    const double r = distance_from_centre(c, n) + 1e-30;
    const double exact = -std::erf(r / (std::numbers::sqrt2 * sigma)) / (4 * pi * r);
    return (phi[c.index] / exact - 1) * (phi[c.index] / exact - 1);
  });
  if (example::rank() == 0) {
    std::printf("error = %.3e\n", std::sqrt(squares / static_cast<double>(n * n * n)));
  }
}

constexpr const char* usage = R"(Finds the potential of a Gaussian mass in free space, and prints its relative error.
  n=64  cells along each side of the box
)";

}  // namespace

int main(int argc, char** argv) { return example::run(argc, argv, usage, solve); }
