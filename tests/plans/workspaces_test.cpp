// How much workspace a plan takes, and whose it is.
#include <unistd.h>

#include <algorithm>
#include <dtfft/buffer.hpp>
#include <fstream>

#include "runtime/mpi/communicator.hpp"
#include "support/on_device.hpp"

namespace dtfft::test {
namespace {

DTFFT_SUITE_ON_BOTH_DEVICES(Workspaces);

/// The bytes of the largest share that any rank has, in any space.
Index local_field(const Problem& problem, const AnyPlan& plan) {
  Index bytes = 0;
  for (const Space space : problem.spaces()) {
    bytes = std::max(bytes, plan.layout(space).volume() * problem.element_bytes(space));
  }
  return largest_of(bytes);
}

TEST_P(Workspaces, StayWithinTwoLocalFields) {
  const auto expect_at_most = [](Index fields, Kind kind, const std::string& options) {
    const Problem cube = problem({.dims = {46, 24, 24}, .kind = kind, .options = "chunks=1 " + options});
    const AnyPlan made = make_plan(cube);
    const Index bound = fields * local_field(cube, made) * 21 / 20;  // Padded pitches get 5%.
    EXPECT_LE(made.report().workspace_bytes, bound) << options;
    EXPECT_LE(made.report(Operation::backward()).workspace_bytes, bound) << options;
    EXPECT_LE(made.workspace_bytes(), bound) << options;
  };
  expect_at_most(1, Kind::c2c, "backend=direct" + slab());
  if (!on_gpu()) {  // There x is cuFFT's.
    const bool is_one_node = detail::Communicator(MPI_COMM_WORLD).node().size() == size_of();
    expect_at_most(is_one_node ? 1 : 2, Kind::c2c,
                   "backend=direct engine=native in_place=true spectrum=x_pencil" + slab());
  }
  expect_at_most(2, Kind::r2c, "backend=direct" + pencil());
  expect_at_most(2, Kind::r2c, "backend=alltoall" + slab());
  expect_at_most(2, Kind::c2c, "backend=p2p in_place=true" + pencil());
}

Index resident_bytes() {
  Index pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return pages * sysconf(_SC_PAGESIZE);
}

TEST_P(Workspaces, APlanThatOnlyFillsHalosPaysOnlyForThose) {
  if (size_of() != 2) {
    GTEST_SKIP() << "One rank may need no workspace, and more would take too much memory.";
  }
  if (on_gpu()) {
    GTEST_SKIP() << "gpu/cuda_test.cpp watches the GPU's memory.";
  }
  const Case test{.dims = {256, 256, 128}, .options = "in_place=true ghost=1,1,1"};
  const Index before = resident_bytes();
  AnyPlan made = plan(test);
  made.prepare(Operation::halo(Space::physical, HaloMode::fill));
  const Index for_halos = resident_bytes();
  EXPECT_LT(for_halos - before, made.workspace_bytes() / 2);
  made.prepare(Operation::forward());
  EXPECT_GT(resident_bytes() - for_halos, made.workspace_bytes() / 2);
}

TEST_P(Workspaces, TwoPlansShareTheCallers) {
  const Problem cube = problem({.dims = {12, 10, 9}, .kind = Kind::r2c, .options = "workspace=caller"});
  const Problem sheet = problem({.dims = {25, 31}, .options = "workspace=caller batch=2"});
  AnyPlan first = make_plan(cube);
  AnyPlan second = make_plan(sheet);
  EXPECT_TRUE(size_of() == 1 || first.report().backend != "direct");
  Guarded workspace(GetParam(), std::max(first.workspace_bytes(), second.workspace_bytes()));
  first.set_workspace(workspace.data(), workspace.bytes());
  second.set_workspace(workspace.data(), workspace.bytes());
  for (const Operation operation : {Operation::forward(), Operation::backward()}) {
    Job one(cube, first, MPI_COMM_WORLD, operation, 1);
    Job other(sheet, second, MPI_COMM_WORLD, operation, 2);
    first.execute(operation, one.arguments());
    second.execute(operation, other.arguments());
    EXPECT_EQ(one.faults(), "");
    EXPECT_EQ(other.faults(), "");
  }
  EXPECT_TRUE(workspace.guards_intact());
}

TEST_P(Workspaces, TheCallersIsCheckedWithBothSizes) {
  const Problem cube = problem({.dims = {12, 12, 12}, .kind = Kind::r2c, .options = "workspace=caller modes=8x8x8"});
  AnyPlan made = make_plan(cube);
  const Index needed = made.workspace_bytes();
  Guarded workspace(GetParam(), needed);
  const Index given = rank_in() == 0 ? needed - 16 : needed;
  expect_shared_error([&] { made.set_workspace(workspace.data(), given); },
                      {std::to_string(needed), std::to_string(given)}, ErrorCode::invalid_argument);
  Job job(cube, made, MPI_COMM_WORLD, Operation::backward(), 1);
  expect_error(error_of([&] { made.execute(job.operation(), job.arguments()); }), {"workspace"});
  if (size_of() > 1) {
    expect_refused({.dims = {8, 8, 8}, .options = "workspace=caller backend=direct"}, {"direct", "workspace"});
  }
}

TEST_P(Workspaces, TheLimitHolds) {
  Case test{.dims = {24, 24, 24}, .kind = Kind::r2c, .options = "modes=16x16x16"};
  const Index needed = largest_of(plan(test).workspace_bytes());
  expect_refused({.dims = {8, 8, 8}, .kind = test.kind, .options = "modes=6x6x6 max_workspace=16"},
                 {"max_workspace", "16"});
  test.options +=
      fmt::format(" kernel=tiled:32x8+1 max_workspace={} effort={}", needed, size_of() == 2 ? "measure" : "estimate");
  AnyPlan made = plan(test);
  EXPECT_LE(made.workspace_bytes(), needed);
  check(test, made);
}

/// FFTW's arrays for `fields` real fields: padded slabs along z, and a spectrum in slabs along y or z.
Options in_fftws_layouts(Options options, Index n, Index fields, bool is_transposed) {
  const Index own = n / size_of();
  const Index start = rank_in() * own;
  const Index row = (n / 2 + 1) * fields;
  const Index size = row * n * own;
  options.layouts[Space::physical] = {
      .start = {0, 0, start}, .count = {n, n, own}, .stride = {fields, 2 * row, 2 * row * n}, .size = 2 * size};
  Layout& spectral = options.layouts[Space::spectral];
  spectral = {.start = {0, 0, start}, .count = {n / 2 + 1, n, own}, .stride = {fields, row, row * n}, .size = size};
  if (is_transposed) {
    spectral = {.start = {0, start, 0}, .count = {n / 2 + 1, own, n}, .stride = {fields, row * n, row}, .size = size};
  }
  options.batch = fields;
  options.in_place = true;
  options.grid = Grid::slab();
  return options;
}

TEST_P(Workspaces, InterleavedFieldsInPlaceFitAThirdOfTheirArray) {
  constexpr Index n = 48;
  if (size_of() > 3) {
    GTEST_SKIP() << "Each rank needs a dozen planes.";
  }
  for (const auto& [fields, is_transposed] : {std::pair(1, true), {3, true}, {2, false}}) {
    SCOPED_TRACE(fields);
    Options options =
        in_fftws_layouts({.device = GetParam(), .normalize = Normalize::backward}, n, fields, is_transposed);
    std::vector<double> field(options.layouts[Space::physical].size);
    const auto bytes = field.size() * sizeof(double);
    Random random(1 + rank_in());
    std::ranges::generate(field, [&] { return random.real(); });
    Buffer<double> array(GetParam(), field.size());
    std::vector<void*> reals;
    std::vector<void*> modes;
    for (Index i = 0; i < fields; ++i) {
      reals.push_back(array.data() + i);
      modes.push_back(array.data() + 2 * i);
    }
    const auto after = [&](AnyPlan& made, Operation operation) {
      const bool is_forward = operation == Operation::forward();
      made.execute(operation, {.fields = std::ssize(reals),
                               .in_fields = is_forward ? reals.data() : modes.data(),
                               .out_fields = is_forward ? modes.data() : reals.data()});
      std::vector<double> values(field.size());
      copy_bytes(GetParam(), values.data(), array.data(), bytes);
      return values;
    };
    AnyPlan unlimited(MPI_COMM_WORLD, {n, n, n}, Kind::r2c, Precision::float64, options);
    options.max_workspace = static_cast<Index>(bytes) * 3 / 10;
    AnyPlan limited(MPI_COMM_WORLD, {n, n, n}, Kind::r2c, Precision::float64, options);
    copy_bytes(GetParam(), array.data(), field.data(), bytes);
    const std::vector<double> spectrum = after(unlimited, Operation::forward());
    copy_bytes(GetParam(), array.data(), field.data(), bytes);
    EXPECT_TRUE(std::ranges::equal(after(limited, Operation::forward()), spectrum,
                                   [](double a, double b) { return std::abs(a - b) < 1e-9; }));
    const std::vector<double> back = after(limited, Operation::backward());
    double error = 0;
    for (Index i = 0; i < std::ssize(field); ++i) {
      error += i / fields % (n + 2) < n ? std::abs(back[i] - field[i]) : 0;
    }
    EXPECT_LT(error, 1e-9);
    EXPECT_LE(limited.workspace_bytes(), options.max_workspace);
    if (fields > 1 && size_of() > 1) {
      std::ranges::reverse(modes);
      expect_shared_error([&] { after(limited, Operation::forward()); }, {"max_workspace", "one element after"});
    }
  }
}

/// The options that an error about max_workspace recommends, from "max_workspace=" to the end of its sentence.
std::string recommended_in(const Error& error) {
  const std::string text = error.what();
  const std::size_t first = text.find("max_workspace=");
  EXPECT_NE(first, std::string::npos) << text;
  return text.substr(first, std::min(text.find(" or more", first), text.find('.', first)) - first);
}

TEST_P(Workspaces, TheLimitThatAnErrorNamesWorks) {
  std::vector<Case> cases{{.dims = {4, 5, 5}, .options = "in_place=true"}};
  if (size_of() <= 3 && !on_gpu()) {  // Each plan weighs many Schedules, and a GPU compiles for each round.
    cases.push_back({.dims = {5, 5, 4}, .kind = Kind::r2c, .options = "modes=4x4x2 ghost=1,0,1"});
    cases.push_back({.dims = {3, 5, 5}, .options = "batch=2 chunks=4 backend=p2p", .bricks = {Space::physical}});
  }
  if (size_of() == 3 && !on_gpu()) {
    cases.push_back({.dims = {20, 20, 20}});
  }
  for (const Case& test : cases) {
    SCOPED_TRACE(to_string(test));
    Case limited = test;
    limited.options = test.options + " max_workspace=1";
    if (const std::optional<Error> refusal = error_of([&] { plan(limited); })) {
      EXPECT_TRUE(same_everywhere(refusal->what()));
      limited.options = test.options + " " + recommended_in(*refusal);
    } else {
      EXPECT_EQ(size_of(), 1);  // One rank may need no workspace.
    }
    AnyPlan made = plan(limited);
    EXPECT_LE(made.workspace_bytes(), made.options().max_workspace);
    if (const std::optional<Error> refusal = error_of([&] { made.prepare(Operation::convolve()); })) {
      EXPECT_TRUE(same_everywhere(refusal->what()));
      limited.options = test.options + " " + recommended_in(*refusal);
      plan(limited).prepare(Operation::convolve());
    }
  }
}

TEST_P(Workspaces, ALimitNeverMakesAPlanLarger) {
  if (size_of() > 2) {
    GTEST_SKIP() << "Each rank needs a dozen lines.";
  }
  struct Holdings {
    Index bytes = 0;
    int library_plans = 0;
    int rounds = 0;
  };
  const auto holdings_of = [&](const Case& test) {
    Holdings held;
    detail::test_hooks().fails = [&](std::string_view what) {
      held.library_plans += what.starts_with("planning with") ? 1 : 0;
      return false;
    };
    const Report report = plan(test).report();
    detail::test_hooks().fails = nullptr;
    held.bytes = report.workspace_bytes + report.engine_bytes;
    held.rounds = report.rounds;
    return held;
  };
  const Index length = on_gpu() ? 4096 : 4099;  // A large prime has the largest tables.
  const Index field_bytes = length * 24 * 16 / size_of();
  for (const std::string engine : {"native", on_gpu() ? "cufft" : "fftw"}) {
    if (engine == "fftw" && !has_fftw()) {
      continue;
    }
    SCOPED_TRACE(engine);
    Case test{.dims = {length, 24}, .options = "in_place=true backend=p2p engine=" + engine};
    const Holdings unlimited = holdings_of(test);
    test.options += fmt::format(" max_workspace={}", field_bytes / 2);
    const Holdings limited = holdings_of(test);
    EXPECT_TRUE(limited.rounds > 2 || size_of() == 1);
    EXPECT_LE(limited.bytes, unlimited.bytes);
    EXPECT_LE(limited.library_plans, 2 * unlimited.library_plans + 4);  // Slices come in two sizes.
  }
}

}  // namespace
}  // namespace dtfft::test
