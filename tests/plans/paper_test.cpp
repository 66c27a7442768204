// A plan on paper is the plan that real ranks make.
#include <dtfft/report.hpp>

#include "support/on_device.hpp"

namespace dtfft::test {
namespace {

DTFFT_SUITE_ON_BOTH_DEVICES(Paper);

/// All of a report that does not depend on the machine's rates, or on how an engine ran a step.
std::string facts_of(const Report& report) {
  std::string facts =
      fmt::format("{}x{} {} {} {} {}, {} of {} bytes:", report.grid.p, report.grid.q, report.backend, report.fusion,
                  report.chunks, report.graph, report.workspace_bytes, report.field_bytes);
  for (const StepReport& step : report.steps) {
    facts += fmt::format("\n{}: {} {} {} {}", step.name.substr(0, step.name.find(" (")), step.memory_bytes,
                         step.node_bytes, step.network_bytes, step.messages);
  }
  return facts;
}

TEST_P(Paper, AgreesWithTheRealPlan) {
  // On paper each rank has a GPU of its own, which here it has only on a node of its own.
  for (const int per_node : on_gpu() ? std::vector{1} : std::vector{size_of(), size_of() % 2 == 0 ? 2 : 1}) {
    detail::test_hooks().node_of = [per_node](int rank) { return rank / per_node; };
    const std::string chunked = fmt::format("backend=p2p chunks=4 spectrum=x_pencil grid=1x{}", size_of());
    for (const std::string& options : Words{"", "workspace=caller", "modes=8x12x12 batch=3", chunked}) {
      const Index n = size_of() == 7 ? 14 : 24;
      Problem cube = problem({.dims = {2 * n - 2, n, n}, .kind = Kind::r2c, .options = options});
      cube.options.gpu_aware_mpi = GpuAwareMpi::off;  // A machine on paper has a CUDA-aware MPI, and this one may not.
      const AnyPlan made = make_plan(cube);
      Machine machine = made.report().machine;
      if (on_gpu() && cube.options.backend == std::nullopt) {
        cube.options.set("backend", made.report().backend);  // A machine on paper has NCCL, and this one may not.
      }
      for (const Operation operation : {Operation::forward(), Operation::backward()}) {
        const Report paper = explain(cube.dims, cube.kind, cube.precision, cube.options, machine, operation);
        if (rank_in() == 0) {
          EXPECT_EQ(facts_of(paper), facts_of(made.report(operation))) << options << ", " << per_node << " per node";
        }
      }
    }
  }
}

TEST_P(Paper, RefusesWhatTheRealPlanRefuses) {
  Words refused{"backend=direct workspace=caller", "max_workspace=16 modes=4x4x4"};
  if (!on_gpu()) {
    refused.emplace_back("backend=nccl");
  } else if (size_of() > 1) {
    refused.emplace_back("backend=p2p graph=on");
  }
  for (const std::string& options : refused) {
    const Problem cube = problem({.dims = {12, 12, 12}, .options = options});
    const auto real = error_of([&] { make_plan(cube); });
    const auto paper =
        error_of([&] { explain(cube.dims, cube.kind, cube.precision, cube.options, {.ranks = size_of()}); });
    ASSERT_TRUE(real && paper) << options;
    EXPECT_EQ(paper->code(), real->code()) << options;
    EXPECT_EQ(std::string(paper->what()).substr(0, 20), std::string(real->what()).substr(0, 20));
  }
}

}  // namespace
}  // namespace dtfft::test
