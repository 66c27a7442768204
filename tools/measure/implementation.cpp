#include "measure/implementation.hpp"

#include <algorithm>
#include <cmath>

#include "cli/ranks.hpp"

namespace dtfft::cli {
namespace {

void add_call(Implementation& implementation, Operation operation, Answer answer) {
  implementation.operations.push_back(operation);
  implementation.sequence.calls.push_back(
      {std::move(answer), [plan = implementation.plan, operation](void* in, void* out) {
         plan->execute(operation, {.in = in, .out = out});
       }});
}

}  // namespace

Implementation make_plan(MPI_Comm comm, const TransformSpec& spec, const Options& options) {
  Implementation implementation;
  MPI_Barrier(comm);
  const double start = MPI_Wtime();
  implementation.plan = std::make_shared<AnyPlan>(comm, spec.dims, spec.kind, spec.precision, options);
  implementation.plan_seconds = largest(MPI_Wtime() - start, comm);
  implementation.sequence.wait = [plan = implementation.plan] { plan->synchronize(); };
  return implementation;
}

Waves waves_of(const AnyPlan& plan) {
  return {{plan.dims(), plan.kind(), plan.precision()},
          plan.options(),
          plan.layout(Space::physical),
          plan.layout(Space::spectral)};
}

double tolerance(const Implementation& implementation, Precision precision) {
  const bool sends_floats = implementation.plan && implementation.plan->options().wire == Wire::single;
  return tolerance(sends_floats ? Precision::float32 : precision);
}

Implementation fft_implementation(MPI_Comm comm, const TransformSpec& spec, const Options& options) {
  Implementation implementation = make_plan(comm, spec, options);
  const Waves waves = waves_of(*implementation.plan);
  add_call(implementation, Operation::forward(), waves.forward());
  add_call(implementation, Operation::backward(), waves.backward());
  implementation.sequence.in_place = options.in_place;
  return implementation;
}

Implementation transpose_implementation(MPI_Comm comm, const TransformSpec& spec, const Options& options) {
  Implementation implementation = make_plan(comm, spec, options);
  AnyPlan& plan = *implementation.plan;
  const Waves waves = waves_of(plan);
  const auto route = spec.dims.size() == 2 ? std::vector{Space::x_pencil, Space::y_pencil, Space::x_pencil}
                                           : std::vector{Space::x_pencil, Space::y_pencil, Space::z_pencil,
                                                         Space::y_pencil, Space::x_pencil};
  for (std::size_t i = 1; i < route.size(); ++i) {
    const Operation operation = Operation::transpose(route[i - 1], route[i]);
    const double start = MPI_Wtime();
    plan.prepare(operation);
    implementation.plan_seconds += largest(MPI_Wtime() - start, comm);
    add_call(implementation, operation, waves.transpose(plan.layout(operation.from), plan.layout(operation.to)));
  }
  return implementation;
}

Buffer<char> lend_workspace(AnyPlan& plan) {
  Buffer<char> workspace;
  if (plan.options().workspace == Workspace::caller) {
    together([&] { workspace = Buffer<char>(plan.options().device, plan.workspace_bytes()); }, plan.communicator());
    plan.set_workspace(workspace.data(), static_cast<Index>(workspace.size()));
  }
  return workspace;
}

Report of_largest_rank(Report report, const AnyPlan& plan) {
  const auto most = [&](auto value) {
    return static_cast<decltype(value)>(largest(static_cast<double>(value), plan.communicator()));
  };
  report.field_bytes = most(report.field_bytes);
  report.workspace_bytes = most(plan.workspace_bytes());
  report.engine_bytes = most(report.engine_bytes);
  report.backend_bytes = most(report.backend_bytes);
  report.predicted_seconds = most(report.predicted_seconds);
  return report;
}

Report summarize(const Implementation& implementation) {
  const AnyPlan& plan = *implementation.plan;
  const std::vector<Operation>& operations = implementation.operations;
  Report report = of_largest_rank(plan.report(operations.empty() ? Operation::forward() : operations.front()), plan);
  report.predicted_seconds = 0;
  for (const Operation& operation : operations) {
    const double seconds = largest(plan.report(operation).predicted_seconds, plan.communicator());
    report.predicted_seconds += seconds / static_cast<double>(operations.size());
  }
  return report;
}

double fft_flops(const AnyPlan& plan) {
  const Dims dims = plan.dims();
  auto points = static_cast<double>(plan.options().batch);
  double levels = 0;
  for (std::size_t a = 0; a < dims.size(); ++a) {
    points *= static_cast<double>(dims[a]);
    levels += plan.options().transforms.at(a) == Transform::none ? 0 : std::log2(dims[a]);
  }
  return (plan.kind() == Kind::c2c ? 5 : 2.5) * points * levels;
}

}  // namespace dtfft::cli
