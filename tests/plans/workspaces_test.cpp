// How much workspace a plan takes, and whose it is.
#include <algorithm>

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
  expect_at_most(2, Kind::r2c, "backend=direct" + pencil());
  expect_at_most(2, Kind::r2c, "backend=alltoall" + slab());
  expect_at_most(2, Kind::c2c, "backend=p2p in_place=true" + pencil());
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

}  // namespace
}  // namespace dtfft::test
