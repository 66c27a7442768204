// The Taylor-Green vortex: incompressible Navier-Stokes in a periodic box of side 2 pi,
//
//   du/dt = u x curl(u) - grad(p) + viscosity laplacian(u),   div(u) = 0,
//
// pseudo-spectral with the 2/3 rule, and classical Runge-Kutta in time. All work on fields is in formulas, so the
// program has no kernels, and runs on GPUs without a GPU compiler.

#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <cstdio>
#include <dtfft/dtfft.hpp>
#include <fstream>
#include <iomanip>
#include <string>
#include <utility>

#include "program.hpp"

namespace {

using dtfft::Index, dtfft::Space;
using Complex = std::complex<double>;
using Spectrum = dtfft::Buffer<Complex>;

constexpr Index checkpoint_version = 1;

constexpr const char* vortex_text = R"(
  spectral u, v, w
  number n
  h = 2*pi / n
  u = forward(sin(h*x) * cos(h*y) * cos(h*z))
  v = forward(-cos(h*x) * sin(h*y) * cos(h*z))
  w = 0
)";

// One stage of Runge-Kutta. It goes `reach` along the last rate, finds the rate there, and adds that to the next state.
constexpr const char* stage_text = R"(
  spectral u0, v0, w0, du, dv, dw, u1, v1, w1
  number viscosity, reach, weight
  u = u0 + reach*du;  v = v0 + reach*dv;  w = w0 + reach*dw

  # The velocity crosses the vorticity. The plan drops the modes that the product aliases.
  U = backward(u);  A = backward(i * (ky*w - kz*v))
  V = backward(v);  B = backward(i * (kz*u - kx*w))
  W = backward(w);  C = backward(i * (kx*v - ky*u))
  a = forward(V*C - W*B);  b = forward(W*A - U*C);  c = forward(U*B - V*A)

  # The pressure removes the part along k.
  k2 = kx^2 + ky^2 + kz^2
  p = where(k2 > 0, (kx*a + ky*b + kz*c) / k2, 0)
  du = a - kx*p - viscosity*k2*u;  u1 = where(reach > 0, u1, u0) + weight*du
  dv = b - ky*p - viscosity*k2*v;  v1 = where(reach > 0, v1, v0) + weight*dv
  dw = c - kz*p - viscosity*k2*w;  w1 = where(reach > 0, w1, w0) + weight*dw
)";

// The means of |u|^2 / 2 and of |curl u|^2 / 2, by Parseval's theorem.
constexpr const char* means_text = R"(
  spectral u, v, w
  number n, energy, enstrophy
  energy = sum((abs2(u) + abs2(v) + abs2(w)) / (2 * n^6))
  enstrophy = sum((abs2(ky*w - kz*v) + abs2(kz*u - kx*w) + abs2(kx*v - ky*u)) / (2 * n^6))
)";

struct Flow {
  Index n;
  double viscosity;
  dtfft::Plan<double, Complex> plan;  ///< A vector field is a batch of three.

  dtfft::Formula stage{plan, stage_text};
  dtfft::Formula means{plan, means_text};
  Spectrum state = plan.allocate_spectral();
  Spectrum rate = plan.allocate_spectral();
  Spectrum next = plan.allocate_spectral();

  [[nodiscard]] std::array<Complex*, 3> components(Spectrum& field) const {
    const Index size = plan.layout(Space::spectral).size;
    return {field.data(), field.data() + size, field.data() + 2 * size};
  }
};

/// Sets the state, and returns its time.
double set_initial_state(Flow& flow) {
  const auto [u, v, w] = flow.components(flow.state);
  dtfft::Formula(flow.plan, vortex_text).run({u, v, w, flow.n});
  return 0;
}

/// As set_initial_state(), from a checkpoint that any number of ranks wrote, with any modes.
double load(Flow& flow, const std::string& path) {
  const dtfft::hdf5::Reader file(MPI_COMM_WORLD, path);
  if (const auto version = file.attribute<Index>("format_version"); version != checkpoint_version) {
    throw std::runtime_error(path + " has format version " + std::to_string(version) + ", which is not known.");
  }
  auto velocity = flow.plan.allocate_physical();
  file.read("velocity", flow.plan, Space::physical, velocity);
  flow.plan.forward(velocity, flow.state);
  flow.plan.synchronize();
  return file.attribute<double>("time");
}

void save(Flow& flow, double time, const std::string& path) {
  auto velocity = flow.plan.allocate_physical();
  flow.plan.backward(flow.state, velocity);
  dtfft::hdf5::Writer file(MPI_COMM_WORLD, path);
  file.write("velocity", flow.plan, Space::physical, velocity);
  file.set_attribute("time", time);
  file.set_attribute("format_version", checkpoint_version);
  file.commit();
}

void advance(Flow& flow, double dt) {
  constexpr double reaches[] = {0, 0.5, 0.5, 1};
  constexpr double weights[] = {1. / 6, 1. / 3, 1. / 3, 1. / 6};
  const auto [u0, v0, w0] = flow.components(flow.state);
  const auto [du, dv, dw] = flow.components(flow.rate);
  const auto [u1, v1, w1] = flow.components(flow.next);
  for (int s = 0; s < 4; ++s) {
    flow.stage(u0, v0, w0, du, dv, dw, u1, v1, w1, flow.viscosity, reaches[s] * dt, weights[s] * dt);
  }
  std::swap(flow.state, flow.next);
}

/// Adds a row to the curve, and renews the progress line. Collective.
void record(Flow& flow, double time, std::ofstream& curve) {
  const auto [u, v, w] = flow.components(flow.state);
  double energy = 0;
  double enstrophy = 0;
  flow.means(u, v, w, flow.n, energy, enstrophy);
  if (!std::isfinite(enstrophy)) {
    throw std::runtime_error("the flow blew up at t = " + std::to_string(time) + ". Use a smaller dt.");
  }
  if (curve.is_open()) {
    curve << time << ',' << energy << ',' << enstrophy << ',' << 2 * flow.viscosity * enstrophy << std::endl;
  }
  if (example::rank() == 0) {
    std::printf("\rt = %.4f  energy = %.12f  enstrophy = %.12f", time, energy, enstrophy);
    std::fflush(stdout);
  }
}

std::ofstream open_curve(const std::string& path, bool append) {
  std::ofstream curve;
  if (example::rank() == 0 && !path.empty()) {
    curve.open(path, append ? std::ios::app | std::ios::ate : std::ios::out);
    if (!curve) {
      throw std::runtime_error("cannot write " + path + ".");
    }
    curve.exceptions(std::ios::badbit);
    curve << std::setprecision(12) << (curve.tellp() > 0 ? "" : "time,energy,enstrophy,dissipation\n");
  }
  return curve;
}

void solve(example::CommandLine& command_line) {
  const Index n = command_line.take_count("n", "64");
  const double end = command_line.take_positive("t", "1");
  const double dt = command_line.take_positive("dt", "0.01");
  const double viscosity = 1 / command_line.take_positive("reynolds", "1600");
  const Index every = command_line.take_count("every", "100");
  const std::string checkpoint = command_line.take("checkpoint");
  const std::string restart = command_line.take("restart");
  const std::string curve_path = command_line.take("curve");

  if (n < 4) {
    throw std::invalid_argument("n must be at least 4, or the 2/3 rule drops the vortex itself.");
  }
  dtfft::Options options = command_line.plan_options(/*needs_kernels=*/false);
  options.normalize = dtfft::Normalize::backward;
  options.batch = 3;
  options.modes = {dtfft::two_thirds};
  Flow flow{n, viscosity, {MPI_COMM_WORLD, {n, n, n}, options}};

  double time = restart.empty() ? set_initial_state(flow) : load(flow, restart);
  std::ofstream curve = open_curve(curve_path, !restart.empty());
  const double started = MPI_Wtime();
  record(flow, time, curve);
  const double close_enough = end - 1e-6 * dt;
  for (Index step = 1; time < close_enough; ++step) {
    const double length = std::min(dt, end - time);
    advance(flow, length);
    time += length;
    record(flow, time, curve);
    if (!checkpoint.empty() && (step % every == 0 || time >= close_enough)) {
      save(flow, time, checkpoint);
    }
  }
  if (example::rank() == 0) {
    std::printf("\nThat took %.1f s on the %s.\n", MPI_Wtime() - started,
                options.device == dtfft::Device::cuda ? "GPU" : "CPU");
  }
}

constexpr const char* usage = R"(Simulates the Taylor-Green vortex.
  n=64             points per axis
  t=1              when to stop
  dt=0.01          the time step; above n=256, use 2.5/n
  reynolds=1600    one over the viscosity
  curve=FILE       writes energy, enstrophy and dissipation at each step, as CSV
  checkpoint=FILE  saves the velocity as HDF5, at the end and after `every` steps
  every=100
  restart=FILE     goes on from a checkpoint of the same n, on any number of ranks
)";

}  // namespace

int main(int argc, char** argv) { return example::run(argc, argv, usage, solve); }
