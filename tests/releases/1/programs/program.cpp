// Written against release 1, and never edited. Run on 2 ranks, with the name of a file that it may write.
#include <cmath>
#include <complex>
#include <cstdio>
#include <dtfft/dtfft.hpp>
#include <string>
#include <vector>

namespace {

using dtfft::Cell, dtfft::Index, dtfft::Layout, dtfft::Operation, dtfft::Space;
using Complex = std::complex<double>;

void say(const std::string& name, const std::string& value) {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (rank == 0) {
    std::printf("%s %s\n", name.c_str(), value.c_str());
  }
}

template <class Number>
void show(const std::string& name, Number value) {
  char text[32];
  std::snprintf(text, sizeof text, "%.15g", static_cast<double>(value));
  say(name, text);
}

double pattern(Cell c) { return std::sin(1.0 + static_cast<double>(c.x + 3 * c.y * c.y + 7 * c.z + c.x * c.z)); }

// Changes if any element has another value or lies at another global index.
template <class Array>
void show_sum(const std::string& name, const Layout& layout, const Array& field, Index batch = 1) {
  Complex sum = 0;
  for (Index b = 0; b < batch; ++b) {
    layout.for_each([&](Cell c) { sum += Complex(field[b * layout.size + c.index]) * (2 + pattern(c)); });
  }
  MPI_Allreduce(MPI_IN_PLACE, &sum, 2, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  show(name, sum.real() + 0.5 * sum.imag());
}

void real_transforms(const std::string& path) {
  dtfft::Plan<double, Complex> plan(MPI_COMM_WORLD, {12, 10, 9},
                                    {.device = dtfft::Device::cpu,
                                     .normalize = dtfft::Normalize::backward,
                                     .transforms = {dtfft::Transform::dft, dtfft::Transform::dft, dtfft::Transform::dct2},
                                     .batch = 2,
                                     .spectrum = dtfft::Spectrum::z_pencil,
                                     .modes = {8, 7, 9},
                                     .multiplier = dtfft::Multiplier::real,
                                     .ghost = {{1}, {1, 2}, {.low = 2, .high = 1}},
                                     .periodic = {true, false, true},
                                     .grid = dtfft::Grid{1, 2},
                                     .backend = dtfft::Backend::p2p,
                                     .chunks = 2,
                                     .effort = dtfft::Effort::estimate,
                                     .threads = 1,
                                     .max_workspace = 1 << 24,
                                     .log = dtfft::Log::off,
                                     .check = true});
  const dtfft::Options& options = plan.options();
  show("options.same", &options == &plan.options());
  show("options.batch", options.batch);
  show("options.ghost", options.ghost[1].high);
  show("options.periodic", options.periodic[1]);
  show("options.grid", *options.grid == dtfft::Grid{.p = 1, .q = 2});
  show("options.max_workspace", *options.max_workspace);
  show("extents", plan.extents(Space::spectral)[0]);

  const Layout physical = plan.layout(Space::physical);
  const Layout spectral = plan.layout(Space::spectral);
  auto u = plan.allocate_physical();
  auto v = plan.allocate_physical();
  auto u_hat = plan.allocate_spectral();
  physical.for_each([&](Cell c) {
    u[c.index] = pattern(c);
    u[c.index + physical.size] = pattern(c) * pattern(c);
  });
  plan.forward(u, u_hat);
  show_sum("forward", spectral, u_hat, 2);
  plan.backward(u_hat, v);
  show_sum("backward", physical, v, 2);

  std::vector<double> factors(static_cast<std::size_t>(spectral.size));
  spectral.for_each([&](Cell c) {
    const Index ky = dtfft::wavenumber(c.y, 7);
    factors[c.index] = dtfft::half_spectrum_weight(c.x, 8) / (1.0 + static_cast<double>(ky * ky + c.z));
  });
  plan.prepare(Operation::convolve());
  plan.convolve(factors, u, v);
  show_sum("convolve", physical, v, 2);
  plan.halo(Space::physical, dtfft::HaloMode::fill, u);
  show("ghost", u[physical.at(-1, 3, -2)]);
  plan.halo(Space::physical, dtfft::HaloMode::add, u);
  show_sum("halo_add", physical, u, 2);

  const std::vector<dtfft::StepTime> times = plan.profile(Operation::forward(), {u.data(), u_hat.data()});
  show("profile", !times.empty() && !times.back().name.empty() && times.back().seconds >= 0);
  const dtfft::Report report = plan.report(Operation::backward());
  say("report.backend", report.backend);
  show("report.grid", report.grid.q);
  show("report.chunks", report.chunks);
  show("report.ranks", report.machine.ranks);
  show("report.steps", !report.steps.empty() && !report.steps.back().name.empty());
  show("describe", plan.describe().find("p2p") != std::string::npos);

  dtfft::hdf5::Writer writer(MPI_COMM_WORLD, path, dtfft::hdf5::Existing::replace);
  writer.write("/u_hat", plan, Space::spectral, u_hat);
  u[physical.at(2, 1, physical.start[2])] = NAN;
  writer.write("/flow/u", plan, Space::physical, u, {1, 2});
  writer.set_attribute("time", 0.25);
  writer.set_attribute("name", std::string("vortex"), "/flow");
  writer.commit();

  const dtfft::hdf5::Reader reader(MPI_COMM_WORLD, path);
  for (const dtfft::hdf5::Dataset& dataset : reader.datasets()) {
    say("dataset", dataset.path + " " + std::to_string(dataset.shape.size()) + " " + std::to_string(dataset.bits));
  }
  show("dataset.complex", reader.dataset("u_hat").element == dtfft::hdf5::Element::complex);
  say("dataset.type", reader.dataset("/flow/u").type);
  const dtfft::hdf5::NonFinite bad = reader.read("/flow/u", plan, Space::physical, v);
  show("non_finite.count", bad.count);
  show("non_finite.first", bad.first.back());
  auto stored = plan.allocate_spectral();
  reader.read("/u_hat", plan, Space::spectral, stored);
  show_sum("read", spectral, stored, 2);
  show("time", reader.attribute<double>("time"));
  say("name", reader.attribute<std::string>("name", "/flow"));
}

void transposes() {
  dtfft::Options options{dtfft::Device::cpu, dtfft::Normalize::ortho};
  options.set("Grid", "2x1").set("workspace", "caller").set("backend", "alltoall");
  dtfft::Plan<Complex> first(MPI_COMM_WORLD, dtfft::parse_dims("7x6x5"), options);
  dtfft::Plan<Complex> plan = std::move(first);
  plan.prepare(Operation::transpose(Space::x_pencil, Space::y_pencil));
  plan.prepare(Operation::transpose(Space::y_pencil, Space::z_pencil));
  dtfft::Buffer<char> workspace(dtfft::Device::cpu, static_cast<std::size_t>(plan.workspace_bytes()));
  plan.set_workspace(workspace.data(), plan.workspace_bytes());

  auto x = plan.allocate(Space::x_pencil);
  auto y = plan.allocate(Space::y_pencil);
  auto z = plan.allocate(Space::z_pencil);
  plan.layout(Space::x_pencil).for_each([&](Cell c) { x[c.index] = {pattern(c), static_cast<double>(c.y)}; });
  plan.start_transpose(Space::x_pencil, Space::y_pencil, x, y);
  plan.wait();
  plan.transpose(Space::y_pencil, Space::z_pencil, y, z);
  plan.synchronize();
  show_sum("transpose", plan.layout(Space::z_pencil), z.to_host());

  auto spectrum = plan.allocate_spectral();
  dtfft::AnyPlan& any = plan;
  any.execute(Operation::forward(), {.in = x.data(), .out = spectrum.data()});
  show_sum("ortho", any.layout(Space::spectral), spectrum);
  try {
    any.execute(Operation::forward(), {x.data(), spectrum.data(), nullptr, 1, 1, -1});
  } catch (const dtfft::Error& error) {
    show("too_short", static_cast<int>(error.code()));
  }
}

void own_layout() {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const Layout mine{.start = {4 * rank, 0, 0}, .count = {4, 6, 1}, .stride = {7, 1, 28}, .offset = 0, .size = 28};
  int calls = 0;
  dtfft::Plan<double> plan(MPI_COMM_WORLD, {8, 6},
                           {.transforms = {dtfft::Transform::dst1, dtfft::Transform::r2hc},
                            .layouts = {{Space::physical, mine}},
                            .effort = dtfft::Effort::measure,
                            .progress = [&](std::string_view, int, int) { ++calls; }});
  show("progress", calls > 0);
  show("own.stride", plan.layout(Space::physical).stride[0]);
  auto u = plan.allocate_physical();
  auto u_hat = plan.allocate_spectral();
  for (Index n = 0; n < mine.volume(); ++n) {
    u[mine.cell(n).index] = pattern(mine.cell(n));
  }
  plan.forward(u.data(), u_hat.data());
  show_sum("r2r", plan.layout(Space::spectral), u_hat);
}

void on_paper() {
  const dtfft::Machine machine{.ranks = 8, .ranks_per_node = 4, .gpu = "a100", .latency = 3e-6};
  const dtfft::Report report =
      dtfft::explain({64, 64, 64}, dtfft::Kind::c2c, dtfft::Precision::float32,
                     {.grid = dtfft::Grid{2, 4}, .backend = dtfft::Backend::nccl, .fusion = dtfft::Fusion::none}, machine,
                     Operation::transpose(Space::x_pencil, Space::y_pencil));
  Index sent = 0;
  for (const dtfft::StepReport& step : report.steps) {
    sent += step.node_bytes + step.network_bytes;
  }
  show("explain.sent", sent);
  show("explain.field_bytes", report.field_bytes);
  show("explain.latency", report.machine.latency * 1e6);
  say("explain.gpu", report.machine.gpu);
  const dtfft::KernelReport& kernels = report.kernels.at(0);
  const dtfft::KernelCandidate& best = kernels.candidates.at(0);
  show("explain.kernels", !best.kernel.empty() && !best.terms.empty() && best.score >= kernels.candidates.back().score);
  show("to_string", dtfft::to_string(report).find("2x4") != std::string::npos);

  const dtfft::Advice advice =
      dtfft::advise({127, 127, 64}, dtfft::Kind::c2c, dtfft::Precision::float64,
                    {.machine = {2}, .batch = 3, .count = 2, .max_change = 2, .fixed = {false, false, true}});
  const dtfft::Candidate& first = advice.candidates.front();
  show("advice.size", first.dims[0] * first.dims[1] * first.dims[2]);
  show("advice.change", first.change);
  show("advice.batch", first.batch);
  show("advice.given", advice.given.dims[0]);
  const dtfft::Advice timed = dtfft::advise_measured(MPI_COMM_WORLD, {8, 8}, dtfft::Kind::r2c,
                                                     dtfft::Precision::float32, {.fixed = {true, true, true}});
  show("advice.measured", timed.given.measured_seconds > 0);
}

void system_and_errors() {
  const dtfft::SystemInfo info = dtfft::system_info(MPI_COMM_WORLD);
  for (const dtfft::Component& backend : info.cpu_backends) {
    if (backend.name == "p2p") {
      show("p2p", backend.available);
    }
  }
  show("system", !info.libraries.empty() && dtfft::version()[0] != '\0' && dtfft::gpu_count() >= 0 &&
                     dtfft::available_bytes(dtfft::Device::cpu) > 0);
  try {
    const dtfft::AnyPlan plan(MPI_COMM_WORLD, {8, 8, 8}, dtfft::Kind::c2c, dtfft::Precision::float64,
                              {.grid = dtfft::Grid{3, 2}});
  } catch (const dtfft::Error& error) {
    show("wrong_grid", error.code() == dtfft::ErrorCode::invalid_argument);
  }
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  real_transforms(argv[1]);
  transposes();
  own_layout();
  on_paper();
  system_and_errors();
  MPI_Finalize();
}
