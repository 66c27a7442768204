// What solvers need when they move to dtfft: plans that agree, their own arrays, padding, and little memory.
#include <gmock/gmock.h>

#include <dtfft/plan.hpp>

#include "support/on_device.hpp"

namespace dtfft::test {
namespace {

DTFFT_SUITE_ON_BOTH_DEVICES(Porting);

TEST_P(Porting, ARealToRealPlanLikeARealToComplexOneTransposesItsFields) {
  const Case real{.dims = {30, 30, 30}, .kind = Kind::r2r, .transposes = 3};
  Problem alike = problem(real);
  Layout physical;
  {
    const AnyPlan model = plan({.dims = real.dims, .kind = Kind::r2c, .options = fmt::format("grid={}x1", size_of())});
    physical = model.layout(Space::physical);
    alike.options.like = model;
  }
  const ScopedVariable grid("DTFFT_GRID", "slab");
  AnyPlan made = make_plan(alike);
  EXPECT_EQ(made.report().grid, (Grid{size_of(), 1}));
  EXPECT_EQ(to_string(made.layout(Space::x_pencil)), to_string(physical));
  check(real, made);
}

TEST_P(Porting, ALikePlanTakesACallersBoxes) {
  check_each(
      {{.dims = {9, 8, 7}, .kind = Kind::r2c, .bricks = {Space::physical}, .transposes = 4, .like = true},
       {.dims = {9, 8, 7}, .options = "in_place=true", .bricks = {Space::spectral, Space::y_pencil}, .like = true},
       {.dims = {12, 10}, .kind = Kind::r2c, .options = "support=6x5", .convolve = true, .like = true}},
      3);
}

TEST_P(Porting, ALikePlanWithOtherRanksOrSizesIsRefused) {
  const AnyPlan model = plan({.dims = {8, 8, 6}, .options = "grid=slab"});
  const auto make = [&](const Dims& dims, const std::string& options, MPI_Comm comm) {
    Problem other = problem({.dims = dims, .options = options});
    other.options.like = model;
    make_plan(other, comm);
  };
  expect_shared_error([&] { make({8, 8, 7}, "", MPI_COMM_WORLD); }, {"8x8x6", "8x8x7"}, ErrorCode::invalid_argument);
  if (size_of() == 1) {
    return;
  }
  expect_shared_error(
      [&] {
        make({8, 8, 6}, fmt::format("grid={}x1", size_of()), MPI_COMM_WORLD);
      },
      {fmt::format("grid 1x{}", size_of())});
  expect_error(error_of([&] { make({8, 8, 6}, "", MPI_COMM_SELF); }), {fmt::format("{} ranks", size_of()), "has 1"});
  MPI_Comm reversed = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, 0, -rank_in(), &reversed);
  expect_shared_error([&] { make({8, 8, 6}, "", reversed); }, {"rank 0", fmt::format("rank {}", size_of() - 1)});
  MPI_Comm_free(&reversed);
  expect_shared_error(
      [&] {
        rank_in() == 0 ? make({8, 8, 6}, "", MPI_COMM_WORLD)
                       : static_cast<void>(plan({.dims = {8, 8, 6}, .options = "grid=slab"}));
      },
      {"disagree on like"}, ErrorCode::mismatch);
}

TEST_P(Porting, ASlabIsASlabOnAnyRankCount) {
  EXPECT_EQ(plan({.dims = {30, 30, 30}, .kind = Kind::r2c, .options = "grid=Slab"}).report().grid,
            (Grid{1, size_of()}));
  EXPECT_EQ(plan({.dims = {30, 30}, .options = "grid=slab"}).report().grid, (Grid{size_of(), 1}));
}

TEST_P(Porting, TheTypedPlanTransposesRealFields) {
  Plan<double, std::complex<double>> typed(MPI_COMM_WORLD, {9, 6, 5}, {.device = GetParam()});
  const auto numbered = [&](Space space) {
    std::vector<double> values(typed.layout(space).size);
    typed.layout(space).for_each([&](Cell c) { values[c.index] = static_cast<double>(c.x + 10 * c.y + 100 * c.z); });
    return values;
  };
  auto field = typed.allocate_physical();
  auto pencil = typed.allocate<double>(Space::physical_z_pencil);
  field.from_host(numbered(Space::physical));
  typed.transpose(Space::physical, Space::physical_z_pencil, field, pencil);
  EXPECT_EQ(pencil.to_host(), numbered(Space::physical_z_pencil));
  expect_shared_error([&] { typed.transpose(Space::x_pencil, Space::y_pencil, field, pencil); }, {"complex"});
}

TEST_P(Porting, FieldsInArraysOfTheirOwn) {
  std::vector<Case> cases;
  for (const std::string& backend : backends()) {
    for (const char* more : {"", "in_place=true ghost=1,0,1", "chunks=4 modes=6x6x4", "engine=cufft"}) {
      const std::string options = fmt::format("batch=6 backend={} {}", backend, more);
      cases.push_back({.dims = {10, 9, 8}, .kind = Kind::r2c, .options = options, .convolve = true, .separate = true});
      cases.push_back({.dims = {10, 9, 8},
                       .kind = Kind::r2c,
                       .options = options,
                       .bricks = {Space::physical, Space::spectral},
                       .transposes = 1,
                       .separate = true,
                       .interleaved = true});
    }
  }
  for (const Dims& one_row : {Dims{1, 1, 1}, Dims{4, 1, 1}, Dims{2, 2, 1}}) {
    cases.push_back({.dims = one_row,
                     .options = "batch=3",
                     .bricks = {Space::physical, Space::spectral},
                     .separate = true,
                     .interleaved = true});
  }
  check_each(cases, 6);
}

TEST_P(Porting, OnePlanTakesThreeFieldsBackAndSixForward) {
  using Complex = std::complex<double>;
  Plan<double, Complex> six(MPI_COMM_WORLD, {8, 12, 12},
                            {.device = GetParam(), .normalize = Normalize::forward, .batch = 6});
  const Layout physical = six.layout(Space::physical);
  std::vector<Buffer<double>> fields;
  std::vector<Buffer<Complex>> spectra;
  for (int field = 0; field < 6; ++field) {
    fields.emplace_back(GetParam(), physical.size).from_host(std::vector<double>(physical.size, field + 1));
    spectra.emplace_back(GetParam(), six.layout(Space::spectral).size);
  }
  six.forward_many(fields, spectra);
  six.backward_many({spectra[5], spectra[3], spectra[4]}, {fields[0], fields[1], fields[2]});
  for (const auto& [field, value] : {std::pair(0, 6.0), std::pair(1, 4.0), std::pair(2, 5.0), std::pair(3, 4.0)}) {
    EXPECT_THAT(fields[field].to_host(), testing::Each(testing::DoubleNear(value, 1e-14)));
  }

  const auto refused = [&](const Fields<const double>& in, const Fields<Complex>& out, const Words& words) {
    expect_error(error_of([&] { six.forward_many(in, out); }), words, ErrorCode::invalid_argument);
  };
  refused(std::vector<double*>(7), std::vector<Complex*>(7), {"7 fields", "batch=6"});
  refused({}, {}, {"0 fields"});
  refused({fields[0], fields[1]}, {spectra[0]}, {"2 inputs", "1 outputs"});
  six.prepare(Operation::forward(), {.fields = 2});
  if (largest_of(physical.volume() == 0 || six.layout(Space::spectral).volume() == 0 ? 1 : 0) == 0) {
    refused({fields[0], fields[1]}, {spectra[0], spectra[0].data() + 1}, {"output 0", "output 1", "overlap"});
    refused({fields[0], nullptr}, {spectra[0], spectra[1]}, {"input 1", "null"});
    refused({fields[0], std::span(fields[1].data(), 3)}, {spectra[0], spectra[1]}, {"3 elements"});
  }
}

TEST_P(Porting, PaddingIsNeitherStoredNorSent) {
  std::vector<Case> cases;
  for (const Kind kind : {Kind::c2c, Kind::r2c, Kind::r2r}) {
    for (const char* more : {"", "modes=9x6x7 in_place=true", "engine=cufft", "engine=fftw", "effort=measure"}) {
      if (has_fftw() || !std::string_view(more).ends_with("fftw")) {
        cases.push_back(
            {.dims = {16, 12, 10}, .kind = kind, .options = fmt::format("support=7x6x5 {}", more), .convolve = true});
      }
    }
  }
  cases.push_back({.dims = {6, 8, 10}, .options = "support=1x1x1 grid=slab"});
  cases.push_back(
      {.dims = {6, 3, 7}, .options = "support=4x1x5 modes=5x1x3 spectrum=x_pencil", .bricks = {Space::physical}});
  check_each(cases, 6);
  EXPECT_EQ(plan(cases[0]).extents(Space::physical), (Dims{7, 6, 5}));
  expect_refused({.dims = {8, 8, 8}, .options = "support=4x9x4"}, {"4x9x4", "9 points on y", "only 8"});
  expect_refused({.dims = {8, 8, 8}, .options = "support=4x4"}, {"support", "3 axes"});
  expect_refused({.dims = {8, 8, 8}, .options = "support=4x4x4 transforms=dft,dft,none"}, {"z", "not transformed"});
}

TEST_P(Porting, ALargeBatchRunsInParts) {
  const Case batch{.dims = {8, 12, 12}, .options = "batch=200 in_place=true max_workspace=200KiB"};
  AnyPlan made = plan(batch);
  EXPECT_LE(made.workspace_bytes(), 200 << 10);
  EXPECT_EQ(made.report().batch_parts > 1,
            plan({.dims = batch.dims, .options = "batch=200 in_place=true"}).workspace_bytes() > 200 << 10);
  EXPECT_EQ(made.report().rounds, 1);
  check({.dims = batch.dims, .options = "batch=20 max_workspace=20KiB", .start_wait = true});
}

TEST_P(Porting, AFieldInPlaceNeedsAFractionOfItselfAsWorkspace) {
  if (size_of() > 4) {
    GTEST_SKIP() << "Each rank needs a dozen planes.";
  }
  const Index limit = Index{13} * 48 * 48 * 16 / size_of() * 4 / 10;
  for (const std::string& backend : backends()) {
    const Case tight{.dims = {24, 48, 48},
                     .kind = Kind::r2c,
                     .options = fmt::format("in_place=true backend={} max_workspace={}", backend, limit)};
    AnyPlan made = plan(tight);
    EXPECT_LE(made.workspace_bytes(), limit);
    if (backend == "direct" || backend == "p2p") {
      check(tight, made);
    }
  }
}

TEST_P(Porting, EveryWayToSaveWorkspaceGivesTheSameField) {
  std::vector<Case> cases;
  for (std::size_t saving = 0; saving < 4; ++saving) {
    for (const char* more : {"in_place=true batch=2", "modes=6x6x6 spectrum=x_pencil", "wire=single engine=cufft"}) {
      cases.push_back({.dims = {9, 10, 11},
                       .kind = Kind::r2c,
                       .options = more,
                       .convolve = true,
                       .transposes = 2,
                       .saving = saving});
    }
  }
  check_each(cases, 4);
}

TEST_P(Porting, HalosOnSomeSidesAndAlongWalls) {
  check_each({{.dims = {7, 6, 5}, .options = "ghost=1:2,2,1 periodic=1,0,0", .rounds = 8, .some_sides = true},
              {.dims = {7, 6, 5},
               .kind = Kind::r2r,
               .options = "ghost=3,1,2:0 periodic=0,1,0 batch=2",
               .bricks = {Space::physical},
               .rounds = 8,
               .separate = true,
               .some_sides = true}},
             2);
}

TEST_P(Porting, ACornerCarriesTheValueOfTheWall) {
  Plan<double> channel(
      MPI_COMM_WORLD, {4, 12, 3},
      {.device = GetParam(), .ghost = {{1}, {1}, {1}}, .periodic = {true, true, false}, .grid = Grid{size_of(), 1}});
  const Layout box = channel.layout(Space::physical);
  std::vector<double> values(box.size);
  box.for_each([&](Cell cell) { values[box.at(cell.x, cell.y, -1)] = 7; });
  auto field = channel.allocate_physical();
  const auto corner_after = [&](Sides sides) {
    field.from_host(values);
    channel.halo(Space::physical, HaloMode::fill, field, sides);
    return field.to_host()[box.at(0, box.start[1] - 1, -1)];
  };
  EXPECT_EQ(corner_after(Sides::all), 0);
  EXPECT_EQ(corner_after(Sides::all | Sides::walls), 7);
  EXPECT_EQ(corner_after(Sides::y_low | Sides::walls), 7);
  EXPECT_EQ(corner_after(Sides::x | Sides::y_high | Sides::walls), 0);
}

}  // namespace
}  // namespace dtfft::test
