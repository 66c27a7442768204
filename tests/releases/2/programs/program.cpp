// Written against release 2, and never edited. Run on 2 ranks. Given the name of packed.nc, it only reads that file.
#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdio>
#include <dtfft/dtfft.hpp>
#include <string>
#include <vector>

namespace {

using dtfft::Cell, dtfft::Index, dtfft::Layout, dtfft::Operation, dtfft::Sides, dtfft::Space;
using Complex = std::complex<double>;
using RealPlan = dtfft::Plan<double, Complex>;

int rank = 0;

void say(const std::string& name, const std::string& value) {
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

template <class Number>
std::string joined(const Number* first, std::size_t count) {
  std::string text;
  for (std::size_t i = 0; i < count; ++i) {
    text += (i == 0 ? "" : ",") + std::to_string(first[i]);
  }
  return text;
}

void show_list(const std::string& name, const std::vector<Index>& list) { say(name, joined(list.data(), list.size())); }

void show_layout(const std::string& name, const Layout& l) {
  say(name, joined(l.start, 3) + " " + joined(l.count, 3) + " " + joined(l.stride, 3) + " " +
                std::to_string(l.offset) + " " + std::to_string(l.size));
}

template <class Call>
void show_error(const std::string& name, Call call) {
  try {
    call();
    show(name, 0);
  } catch (const dtfft::Error& error) {
    show(name, static_cast<int>(error.code()));
  }
}

double total(double part) {
  MPI_Allreduce(MPI_IN_PLACE, &part, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  return part;
}

double pattern(Cell c, Index field = 0) {
  return std::sin(1.0 + static_cast<double>(c.x + 3 * c.y * c.y + 7 * c.z + c.x * c.z + 5 * field));
}

template <class T>
std::vector<T> zeros(const dtfft::AnyPlan& plan, Space space) {
  return std::vector<T>(static_cast<std::size_t>(plan.layout(space).size));
}

std::vector<double> filled(const dtfft::AnyPlan& plan, Index field = 0) {
  auto u = zeros<double>(plan, Space::physical);
  plan.layout(Space::physical).for_each([&](Cell c) { u[c.index] = pattern(c, field); });
  return u;
}

// Changes if any element has another value or lies at another global index.
template <class T>
void show_sum(const std::string& name, const Layout& layout, const T* field) {
  Complex sum = 0;
  layout.for_each([&](Cell c) { sum += Complex(field[c.index]) * (2 + pattern(c)); });
  show(name, total(sum.real() + 0.5 * sum.imag()));
}

// The same for every cell of an array, with its ghost cells.
void show_cells(const std::string& name, const std::vector<double>& field) {
  double sum = 0;
  for (std::size_t i = 0; i < field.size(); ++i) {
    sum += field[i] * (2 + std::cos(static_cast<double>(i) + rank));
  }
  show(name, total(sum));
}

void zero_padding() {
  RealPlan plan(MPI_COMM_WORLD, {12, 10, 8},
                {.normalize = dtfft::Normalize::forward,
                 .modes = {8, 7, 8},
                 .grid = dtfft::Grid::slab(),
                 .engine = dtfft::Engine::native,
                 .gpu_aware_mpi = dtfft::GpuAwareMpi::off,
                 .support = {6, 5, 5}});
  show_list("dims", plan.dims());
  show_list("support.extents", plan.extents(Space::physical));
  show_layout("support.layout", plan.layout(Space::physical));
  say("option.support", plan.option("support"));
  say("option.normalize", plan.options().get("normalize"));
  const dtfft::Report report = plan.report();
  say("report.engine", report.engine);
  show("slab", report.grid == dtfft::Grid{1, 2});

  auto u = filled(plan);
  auto u_hat = plan.allocate_spectral();
  plan.forward(u, u_hat);
  show_sum("support.forward", plan.layout(Space::spectral), u_hat.data());
  plan.backward(u_hat, u);
  show_sum("support.backward", plan.layout(Space::physical), u.data());
  show_error("support.too_large", [] { RealPlan(MPI_COMM_WORLD, {8, 8, 8}, {.support = {9, 8, 8}}); });
}

void plans_that_agree() {
  dtfft::Like like;
  {
    const Layout mine{.start = {0, 3 * rank, 0}, .count = {8, 3 + 4 * rank, 6}, .stride = {1, 8, 56}, .size = 336};
    const RealPlan first(MPI_COMM_WORLD, {8, 10, 6}, {.layouts = {{Space::physical, mine}}, .grid = dtfft::Grid{2, 1}});
    like = first;
  }
  const dtfft::Plan<float> cosines(MPI_COMM_WORLD, {8, 10, 6}, {.ghost = {{1}, {0}, {0}}, .like = like});
  show_layout("like.layout", cosines.layout(Space::physical));
  show("like.grid", cosines.report().grid.p);
  show_error("like.other_size", [&] { RealPlan(MPI_COMM_WORLD, {8, 10, 7}, {.like = cosines}); });
}

void floats_on_the_wire() {
  RealPlan full(MPI_COMM_WORLD, {12, 10, 8}, {.grid = dtfft::Grid{1, 2}, .wire = dtfft::Wire::full});
  RealPlan single(MPI_COMM_WORLD, {12, 10, 8}, {.wire = dtfft::Wire::single, .like = full});
  const auto u = filled(full);
  auto exact = full.allocate_spectral();
  auto rounded = single.allocate_spectral();
  full.forward(u, exact);
  single.forward(u, rounded);
  const Layout other = single.layout(Space::spectral);
  double difference = 0;
  double norm = 0;
  full.layout(Space::spectral).for_each([&](Cell c) {
    difference += std::norm(exact[c.index] - rounded[other.at(c.x, c.y, c.z)]);
    norm += std::norm(exact[c.index]);
  });
  const double error = std::sqrt(total(difference) / total(norm));
  show("wire.rounds_to_floats", 1e-9 < error && error < 1e-7);
}

void separate_fields() {
  RealPlan plan(MPI_COMM_WORLD, {12, 10, 9}, {.batch = 3, .grid = dtfft::Grid{1, 2}});
  const Layout physical = plan.layout(Space::physical);
  const Layout spectral = plan.layout(Space::spectral);
  auto a = filled(plan, 1);
  auto b = filled(plan, 2);
  auto a_hat = zeros<Complex>(plan, Space::spectral);
  auto b_hat = a_hat;
  plan.prepare(Operation::forward(), {.fields = 2});
  plan.forward_many({a, b}, {a_hat, b_hat});
  show_sum("many.forward", spectral, a_hat.data());
  show_sum("many.forward", spectral, b_hat.data());

  std::vector<std::vector<double>> results(2, zeros<double>(plan, Space::physical));
  plan.convolve_many(a_hat, {a, b}, results);
  show_sum("many.convolve", physical, results[1].data());
  plan.backward_many({b_hat}, {results[0]});
  show_sum("many.backward", physical, results[0].data());
  auto pencil = zeros<Complex>(plan, Space::x_pencil);
  plan.transpose_many(Space::spectral, Space::x_pencil, {b_hat}, {pencil});
  show_sum("many.transpose", plan.layout(Space::x_pencil), pencil.data());

  const void* const in[] = {b.data(), a.data()};
  void* const out[] = {a_hat.data(), b_hat.data()};
  plan.start(Operation::forward(), {.fields = 2, .in_fields = in, .out_fields = out});
  while (!plan.test()) {
  }
  plan.wait();
  show_sum("many.started", spectral, a_hat.data());
  show_error("many.unequal", [&] { plan.forward_many({a, b}, {a_hat}); });
}

void interleaved_fields() {
  const Layout mine{.start = {0, 0, 3 * rank}, .count = {8, 5, 3}, .stride = {3, 24, 120}, .size = 360};
  RealPlan plan(MPI_COMM_WORLD, {8, 5, 6}, {.batch = 3, .layouts = {{Space::physical, mine}}});
  std::vector<double> velocity(360);
  double* const u = velocity.data();
  mine.for_each([&](Cell c) {
    for (Index component = 0; component < 3; ++component) {
      u[c.index + component] = pattern(c, component);
    }
  });
  std::vector<std::vector<Complex>> spectra(3, zeros<Complex>(plan, Space::spectral));
  plan.forward_many({u, u + 1, u + 2}, spectra);
  show_sum("interleaved.forward", plan.layout(Space::spectral), spectra[2].data());
  plan.backward_many(spectra, {u + 2, u, u + 1});
  show_cells("interleaved.backward", velocity);
}

void physical_pencils() {
  RealPlan plan(MPI_COMM_WORLD, {11, 10, 9}, {.grid = dtfft::Grid{2, 1}});
  const auto u = filled(plan);
  auto x = plan.allocate<double>(Space::physical_x_pencil);
  auto y = plan.allocate<double>(Space::physical_y_pencil);
  auto z = plan.allocate<double>(Space::physical_z_pencil);
  plan.transpose(Space::physical, Space::physical_y_pencil, u, y);
  plan.transpose_many<double>(Space::physical_y_pencil, Space::physical_z_pencil, {y}, {z});
  plan.prepare(Operation::transpose(Space::physical_z_pencil, Space::physical_x_pencil));
  plan.start_transpose(Space::physical_z_pencil, Space::physical_x_pencil, z, x);
  plan.test();
  plan.wait();
  show("pencil.is_complex", plan.is_complex(Space::physical_y_pencil));
  show_layout("pencil.layout", plan.layout(Space::physical_y_pencil));
  show_sum("pencil.y", plan.layout(Space::physical_y_pencil), y.data());
  show_sum("pencil.z", plan.layout(Space::physical_z_pencil), z.data());
  show_sum("pencil.x", plan.layout(Space::physical_x_pencil), x.data());
}

void halo_sides() {
  RealPlan plan(MPI_COMM_WORLD, {6, 5, 8},
                {.batch = 2, .ghost = {{2, 1}, {1}, {1}}, .periodic = {true, false, true}, .grid = dtfft::Grid{1, 2}});
  const Layout layout = plan.layout(Space::physical);
  const auto with_boundary_values = [&](Index field) {
    std::vector<double> u(static_cast<std::size_t>(layout.size), 7.0 + rank);
    layout.for_each([&](Cell c) { u[c.index] = pattern(c, field); });
    return u;
  };
  for (const Sides sides : {Sides::x | Sides::z_low, Sides::x_high | Sides::y, Sides::all, Sides::walls}) {
    auto a = with_boundary_values(0);
    auto b = with_boundary_values(1);
    plan.halo_many(Space::physical, dtfft::HaloMode::fill, {a, b}, sides);
    show_cells("halo.fill", b);
  }
  auto both = with_boundary_values(0);
  both.resize(2 * both.size(), 0.5);
  plan.halo(Space::physical, dtfft::HaloMode::add, both, Sides::z_high);
  show_cells("halo.add", both);
}

void little_memory() {
  const Index local_field_bytes = 32 * 32 * 16 * 16;
  dtfft::Options options{.batch = 2, .grid = dtfft::Grid{1, 2}, .max_workspace = local_field_bytes / 2};
  dtfft::Plan<Complex> plan(MPI_COMM_WORLD, {32, 32, 32}, options);
  const dtfft::Report report = plan.report();
  show("limit.kept", report.workspace_bytes <= local_field_bytes / 2 && report.batch_parts >= 1 && report.rounds >= 1);
  auto u = plan.allocate_physical();
  auto u_hat = plan.allocate_spectral();
  const Layout physical = plan.layout(Space::physical);
  const Layout spectral = plan.layout(Space::spectral);
  physical.for_each([&](Cell c) { u[physical.size + c.index] = {pattern(c), pattern(c, 1)}; });
  plan.forward(u, u_hat);
  show_sum("limit.forward", spectral, u_hat.data() + spectral.size);
  options.max_workspace = 16;
  show_error("limit.too_low", [&] { dtfft::Plan<Complex>(MPI_COMM_WORLD, {32, 32, 32}, options); });
}

void on_paper() {
  dtfft::Options options;
  options.set("grid", "slab").set("engine", "native").set("wire", "single").set("backend", "nccl");
  const dtfft::Machine machine{.ranks = 8, .ranks_per_node = 4, .gpu = "h100"};
  const dtfft::Report report = dtfft::explain({64, 64, 64}, dtfft::Kind::c2c, dtfft::Precision::float64, options, machine);
  Index sent = 0;
  for (const dtfft::StepReport& step : report.steps) {
    sent += step.node_bytes + step.network_bytes;
  }
  show("explain.sent", sent);
  show("explain.grid", report.grid.q);
  say("explain.engine", report.engine);
  show("explain.predicts", report.backend_bytes > 0 && report.predicted_seconds > 0);

  const dtfft::Advice advice = dtfft::advise({101, 67, 30}, dtfft::Kind::r2c, dtfft::Precision::float32,
                                             {.machine = machine, .count = 3, .fixed = {false, false, true}});
  show_list("advice.given", advice.given.dims);
  show("advice.within_limits", !advice.candidates.empty() && advice.candidates.size() <= 3 &&
                                   std::ranges::all_of(advice.candidates, [](const dtfft::Candidate& size) {
                                     return size.dims[0] >= 101 && size.dims[2] == 30 && size.change <= 20;
                                   }));

  const dtfft::RankInfo here = dtfft::system_info(MPI_COMM_WORLD).rank;
  show("rank.node", total(here.node));
  show("rank.host", !here.host.empty());
  show("rank.cpus", !here.cpus.empty() && std::ranges::is_sorted(here.cpus));
  show("rank.gpus", here.gpu.empty() == here.gpus.empty() && here.peer_gpus.size() <= here.gpus.size());
}

void netcdf(const std::string& path) {
  const dtfft::hdf5::Reader reader(MPI_COMM_WORLD, path);
  const dtfft::hdf5::Variable variable = reader.variable("t");
  show_list("variable.shape", variable.shape);
  show("variable.conventions", !variable.applied.empty() && variable.ignored.empty());
  show("sources", reader.sources().size() == 1 && reader.sources()[0].ends_with("/packed.nc"));

  const RealPlan plan(MPI_COMM_WORLD, {8, 6, 4});
  auto t = plan.allocate_physical();
  reader.read("t", plan, Space::physical, t);
  show_sum("stored", plan.layout(Space::physical), t.data());
  const dtfft::hdf5::Findings found = reader.read_variable("t", plan, Space::physical, t, -1.5);
  show_sum("unpacked", plan.layout(Space::physical), t.data());
  show("missing.count", found.missing.count);
  show_list("missing.first", found.missing.first);
  show("non_finite.filled", found.non_finite.count);
  show("non_finite.unfilled", reader.read_variable("t", plan, Space::physical, t).non_finite.count);
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (argc > 1) {
    netcdf(argv[1]);
  } else {
    zero_padding();
    plans_that_agree();
    floats_on_the_wire();
    separate_fields();
    interleaved_fields();
    physical_pencils();
    halo_sides();
    little_memory();
    on_paper();
  }
  MPI_Finalize();
}
