// Where data lies: default Layouts, the caller's, transposes, halos, and the typed API over them.
#include <dtfft/plan.hpp>

#include "support/bricks.hpp"
#include "support/on_device.hpp"

namespace dtfft::test {
namespace {

DTFFT_SUITE_ON_BOTH_DEVICES(Layouts);

using Complex = std::complex<double>;

constexpr std::array pencils{Space::x_pencil, Space::y_pencil, Space::z_pencil};

std::vector<Grid> grids() {
  std::vector<Grid> all;
  for (int p = 1; p <= size_of(); ++p) {
    if (size_of() % p == 0) {
      all.push_back({p, size_of() / p});
    }
  }
  return all;
}

std::string pinned(Grid grid) { return fmt::format("grid={}x{}", grid.p, grid.q); }

/// The Box that the interface promises this rank, for the pencil along `axis`.
Layout promised_pencil(const Triple& extents, int axis, Grid grid) {
  Triple start{};
  Triple count = extents;
  const auto split = [&](int along, Index part, Index parts) {
    count[along] = extents[along] / parts + (part < extents[along] % parts ? 1 : 0);
    start[along] = part * (extents[along] / parts) + std::min(part, extents[along] % parts);
  };
  split(axis == 0 ? 1 : 0, rank_in() % grid.p, grid.p);
  split(axis == 2 ? 1 : 2, rank_in() / grid.p, grid.q);
  return dense_layout(start, count);
}

void expect_pencil(const Layout& found, const Layout& promised, int axis) {
  Layout box = dense_layout({found.start[0], found.start[1], found.start[2]},  //
                            {found.count[0], found.count[1], found.count[2]});
  EXPECT_EQ(box.volume(), promised.volume());
  if (promised.volume() > 0) {
    EXPECT_EQ(to_string(box), to_string(promised)) << "along axis " << axis;
    EXPECT_EQ(found.stride[axis], 1) << "along axis " << axis;
  }
}

void expect_default_layouts(const Problem& problem, Grid grid) {
  const AnyPlan plan = make_plan(problem);
  EXPECT_TRUE(plan.report().grid == grid);
  const Layout physical = promised_pencil(problem.extents(Space::physical), 0, grid);
  if (physical.volume() > 0) {
    EXPECT_EQ(to_string(plan.layout(Space::physical)), to_string(physical));
  }
  for (int axis = 0; axis < std::ssize(problem.dims); ++axis) {
    expect_pencil(plan.layout(pencils[axis]), promised_pencil(problem.extents(pencils[axis]), axis, grid), axis);
  }
}

TEST_P(Layouts, DefaultsAreThoseOfTheInterface) {
  for (const Grid grid : grids()) {
    SCOPED_TRACE(pinned(grid));
    expect_default_layouts(problem({.dims = {10, 11, 13}, .kind = Kind::r2c, .options = pinned(grid) + " modes=6x6x6"}),
                           grid);
  }
  expect_default_layouts(problem({.dims = {10, 11}}), {size_of(), 1});
}

TEST_P(Layouts, SpectrumPromisesAPencil) {
  const Grid grid = grids()[grids().size() / 2];
  for (int axis = 0; axis < 3; ++axis) {
    const Case test{
        .dims = {10, 7, 9}, .kind = Kind::r2c, .options = pinned(grid) + " spectrum=" + to_string(pencils[axis])};
    AnyPlan made = plan(test);
    expect_pencil(made.layout(Space::spectral), promised_pencil({6, 7, 9}, axis, grid), axis);
    check(test, made);
  }
}

TEST_P(Layouts, OrderKeepsXFastestInEverySpace) {
  for (const Grid grid : grids()) {
    const Case test{.dims = {10, 7, 9},
                    .kind = Kind::r2c,
                    .options = pinned(grid) + " order=x_fastest pencil_ghost=0,0,1",
                    .transposes = 2};
    AnyPlan made = plan(test);
    for (const Space space : problem(test).spaces()) {
      const Layout layout = made.layout(space);
      if (layout.volume() > 0) {
        EXPECT_EQ(std::to_array(layout.stride), (Triple{1, layout.count[0], layout.count[0] * layout.count[1]}));
      }
    }
    check(test, made);
  }
}

TEST_P(Layouts, UnevenSplitsOnEveryGrid) {
  std::vector<Case> cases;
  for (const Grid grid : grids()) {
    cases.push_back({.dims = {10, 10, 10}, .kind = Kind::r2c, .options = pinned(grid)});
    cases.push_back({.dims = {7, 9, 5}, .options = pinned(grid), .transposes = on_gpu() ? 6 : all_transposes});
  }
  check_each(cases, 3);
}

TEST_P(Layouts, CasesForSixAndEightRanks) {
  if (size_of() < 8) {
    GTEST_SKIP() << "Needs 8 ranks.";
  }
  for (Case test : {Case{.dims = {10, 10, 10}, .kind = Kind::r2c, .options = "grid=4x2"},
                    Case{.dims = {21, 22, 97}, .kind = Kind::r2c, .options = "grid=3x2"},
                    Case{.dims = {12, 12, 12}, .kind = Kind::r2c, .options = "modes=8x8x8"}}) {
    const int ranks = test.dims[0] == 21 ? 6 : 8;
    MPI_Comm_split(MPI_COMM_WORLD, rank_in() < ranks ? 0 : MPI_UNDEFINED, 0, &test.comm);
    if (test.comm != MPI_COMM_NULL) {
      check(test);
      MPI_Comm_free(&test.comm);
    }
  }
}

TEST_P(Layouts, TransposesOfEveryElementSize) {
  check_each({{.dims = {35, 9, 18}, .kind = Kind::r2r, .precision = Precision::float32, .transposes = 6},
              {.dims = {35, 9, 18}, .kind = Kind::r2c, .precision = Precision::float32, .transposes = 6},
              {.dims = {17, 33, 8}, .options = "batch=2", .transposes = 6, .start_wait = true},
              {.dims = {19, 34}, .kind = Kind::r2r, .transposes = 6, .start_wait = true}},
             2);
}

TEST_P(Layouts, CallersBricks) {
  std::vector<Case> cases;
  for (const Kind kind : {Kind::c2c, Kind::r2c, Kind::r2r}) {
    for (const std::vector<Space>& bricks : {std::vector{Space::physical},
                                             {Space::spectral},
                                             {Space::physical, Space::spectral},
                                             {Space::x_pencil, Space::y_pencil, Space::z_pencil}}) {
      cases.push_back({.dims = {9, 8, 7}, .kind = kind, .bricks = bricks, .transposes = 3, .seed = cases.size()});
    }
  }
  check_each(cases, 3);
}

TEST_P(Layouts, ACallersSizeNeverGrowsUnasked) {
  const Triple first{0, 0, Index{8} * rank_in()};
  const Dims dims{8, 8, Index{8} * size_of()};
  Problem real =
      problem({.dims = dims, .kind = Kind::r2c, .options = "in_place=true batch=2 spectrum=x_pencil" + slab()});
  real.options.layouts[Space::physical] = dense_layout(first, {8, 8, 8});
  const auto make = [&] { return make_plan(real); };
  expect_shared_error(make, {"physical layout of rank 0", "512", "640"}, ErrorCode::invalid_argument);

  real.options.grow_layouts = true;
  EXPECT_EQ(make().layout(Space::physical).size, 640);
  real.options.grow_layouts = false;
  real.options.layouts[Space::physical].size = 640;
  AnyPlan made = make();
  EXPECT_EQ(faults_of({}, real, made), "");

  // The other spaces, and a rank without data, which still needs room for its part of the spectrum.
  real.options.layouts[Space::x_pencil] = dense_layout(first, {5, 8, 8});
  real.options.layouts[Space::y_pencil] = dense_layout(first, {5, 8, 8});
  real.options.layouts[Space::y_pencil].size = 400;
  expect_shared_error(make, {"x_pencil layout", "320", "in_place"}, ErrorCode::invalid_argument);
  if (size_of() > 1) {
    real.options.layouts = {{Space::physical, rank_in() == 0 ? dense_layout({}, {8, 8, dims[2]}) : Layout{}}};
    expect_shared_error(make, {"rank 1 has size 0", "640"}, ErrorCode::invalid_argument);
  }
}

TEST_P(Layouts, CallersPencilsCostNoExtraExchange) {
  const auto bytes_sent = [](const Problem& problem) {
    Index bytes = 0;
    for (const StepReport& step : make_plan(problem).report().steps) {
      bytes += step.node_bytes + step.network_bytes;
    }
    return largest_of(bytes);
  };
  const Grid grid = grids()[grids().size() / 2];
  Problem own = problem({.dims = {24, 24, 24}});
  own.options.layouts[Space::physical] = promised_pencil({24, 24, 24}, 0, grid);
  EXPECT_LE(bytes_sent(own), bytes_sent(problem({.dims = own.dims, .options = pinned(grid)})));
}

TEST_P(Layouts, Halos) {
  std::vector<Case> cases;
  for (const char* options : {"ghost=1,1,1", "ghost=2:0,0:1,1:3 periodic=0,1,0 batch=2", "ghost=0,5,7",
                              "ghost=9,1,13 periodic=1,0,1", "pencil_ghost=1,2,1:0 periodic=1,1,0"}) {
    cases.push_back({.dims = {7, 6, 5}, .kind = Kind::r2c, .options = options});
    cases.push_back({.dims = {7, 6, 5},
                     .options = options,
                     .precision = Precision::float32,
                     .bricks = {Space::physical, Space::y_pencil},
                     .seed = cases.size()});
  }
  cases.push_back({.dims = {9, 8}, .kind = Kind::r2r, .options = "ghost=2,3 pencil_ghost=1,1 periodic=0,1"});
  check_each(cases, 3);
}

TEST_P(Layouts, HaloAddHasAFixedOrder) {
  const Problem wide = problem({.dims = {6, 5, 7}, .options = "ghost=2,4,4 backend=p2p"});
  AnyPlan made = make_plan(wide);
  Job job(wide, made, MPI_COMM_WORLD, Operation::halo(Space::physical, HaloMode::add), 1);
  made.execute(job.operation(), job.arguments());
  const Guarded::Bytes first = job.output().download();
  for (int slow = 0; slow < std::min(size_of(), 4); ++slow) {
    job.output().upload();
    usleep(rank_in() == slow ? 3000 : 0);
    made.execute(job.operation(), job.arguments());
    EXPECT_TRUE(job.output().download() == first) << "with rank " << slow << " late";
  }
}

TEST_P(Layouts, HaloAddGivesTheSameBitsOnEveryBackEnd) {
  detail::test_hooks().node_of = [](int rank) { return rank % 2; };
  Problem wide = problem({.dims = {6, 5, 7}, .options = fmt::format("ghost=2,4,4 grid=1x{} backend=p2p", size_of())});
  AnyPlan by_messages = make_plan(wide);
  Job job(wide, by_messages, MPI_COMM_WORLD, Operation::halo(Space::physical, HaloMode::add), 1);
  by_messages.execute(job.operation(), job.arguments());
  const Guarded::Bytes sums = job.output().download();

  wide.options.backend = Backend::direct;
  job.output().upload();
  make_plan(wide).execute(job.operation(), job.arguments());
  EXPECT_TRUE(job.output().download() == sums);
}

TEST_P(Layouts, TypedPlanPutsAPlaneWaveAtItsIndex) {
  Plan<double, Complex> typed(MPI_COMM_WORLD, {12, 10, 9}, {.device = GetParam(), .normalize = Normalize::backward});
  Buffer<double> u = typed.allocate_physical();
  Buffer<Complex> u_hat = typed.allocate_spectral();
  const Layout physical = typed.layout(Space::physical);
  const Layout spectral = typed.layout(Space::spectral);
  std::vector<double> wave(u.size());
  physical.for_each([&](Cell c) {  // The wavenumbers are 2, -3 and 1.
    wave[c.index] =
        static_cast<double>(half_turns(static_cast<long double>(30 * c.x - 54 * c.y + 20 * c.z), 90).real());
  });
  u.from_host(wave);

  typed.forward(u, u_hat);
  const std::vector<Complex> spectrum = u_hat.to_host();
  std::vector<Complex> derivative(spectrum.size());
  double energy = 0;
  for (Index n = 0; n < spectral.volume(); ++n) {
    const Cell c = spectral.cell(n);
    const bool peak = c.x == 2 && wavenumber(c.y, 10) == -3 && wavenumber(c.z, 9) == 1;
    EXPECT_NEAR(std::abs(spectrum[c.index] - Complex(peak ? 540 : 0)), 0, 1e-11);
    energy += half_spectrum_weight(c.x, 12) * std::norm(spectrum[c.index]) / 1080;
    derivative[c.index] = -static_cast<double>(c.x * c.x);
  }
  MPI_Allreduce(MPI_IN_PLACE, &energy, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  EXPECT_NEAR(energy, 540, 1e-10);

  Buffer<double> u_xx = typed.allocate_physical();
  u_hat.from_host(derivative);
  typed.convolve(u_hat, u, u_xx);
  const std::vector<double> found = u_xx.to_host();
  physical.for_each([&](Cell c) { EXPECT_NEAR(found[c.index], -4 * wave[c.index], 1e-13); });
}

TEST_P(Layouts, TypedPlanTransposesAndFillsHalos) {
  Plan<float> typed(MPI_COMM_WORLD, {13, 14}, {.device = GetParam(), .pencil_ghost = {{1}, {0}}});
  Buffer<float> rows = typed.allocate(Space::x_pencil);
  Buffer<float> columns = typed.allocate(Space::y_pencil);
  std::vector<float> values(rows.size());
  typed.layout(Space::x_pencil).for_each([&](Cell c) { values[c.index] = static_cast<float>(100 * c.x + c.y); });
  rows.from_host(values);

  typed.start_transpose(Space::x_pencil, Space::y_pencil, rows, columns);
  typed.wait();
  typed.halo(Space::y_pencil, HaloMode::fill, columns);

  values = columns.to_host();
  const Layout layout = typed.layout(Space::y_pencil);
  layout.for_each([&](Cell c) { EXPECT_EQ(values[layout.at(c.x + 1, c.y)], 100 * ((c.x + 1) % 13) + c.y); });
}

TEST_P(Layouts, TypedPlanRefusesOtherTypesAndSizes) {
  Plan<double, Complex> typed(MPI_COMM_WORLD, {12, 12, 12}, {.device = GetParam()});
  Buffer<double> u = typed.allocate_physical();
  Buffer<Complex> small(GetParam(), 1);
  expect_error(error_of([&] { (void)typed.allocate<Complex>(Space::physical); }), {"real"});
  expect_error(error_of([&] { typed.convolve(u, u, u); }), {"multiplier=real"});
  expect_error(error_of([&] { small.from_host(std::vector<Complex>(7)); }), {"7", "1"});
  expect_error(error_of([&] { Buffer<Complex>(GetParam(), SIZE_MAX / 4); }), {}, ErrorCode::out_of_memory);
}

TEST(LayoutHelpers, CellsComeInMemoryOrder) {
  const Layout layout{.start = {5, 0, 2}, .count = {2, 3, 4}, .stride = {20, -5, 1}, .offset = 10, .size = 40};
  std::vector<Index> visited;
  layout.for_each([&](Cell c) {
    const Cell nth = layout.cell(std::ssize(visited));
    EXPECT_TRUE(nth.x == c.x && nth.y == c.y && nth.z == c.z && nth.index == c.index);
    EXPECT_EQ(c.index, 10 + 20 * (c.x - 5) - 5 * c.y + (c.z - 2));
    visited.push_back(c.index);
  });
  ASSERT_EQ(visited.size(), 24U);
  visited.resize(6);
  EXPECT_EQ(visited, (std::vector<Index>{10, 11, 12, 13, 5, 6}));
  Layout{}.for_each([](Cell) { ADD_FAILURE() << "An empty Layout has no cell."; });
}

TEST(LayoutHelpers, WavenumbersAndWeights) {
  static_assert(wavenumber(3, 7) == 3 && wavenumber(4, 7) == -3 && wavenumber(4, 8) == 4 && wavenumber(5, 8) == -3);
  for (Index n = 1; n < 10; ++n) {
    Index modes = 0;
    for (Index x = 0; x <= n / 2; ++x) {
      modes += half_spectrum_weight(x, n);
    }
    EXPECT_EQ(modes, n);
  }
}

}  // namespace
}  // namespace dtfft::test
