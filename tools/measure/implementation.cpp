#include "measure/implementation.hpp"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "cli/ranks.hpp"

namespace dtfft::cli {
namespace {

constexpr int profile_runs = 3;

void add_call(Implementation& implementation, Operation operation, Answer answer) {
  implementation.operations.push_back(operation);
  implementation.sequence.calls.push_back(
      {std::move(answer), [plan = implementation.plan, operation](void* in, void* out) {
         plan->execute(operation, {.in = in, .out = out});
       }});
}

std::string name_of(Operation operation) {
  const auto axis = [](Space pencil) { return "xyz"[static_cast<int>(pencil) - static_cast<int>(Space::x_pencil)]; };
  if (operation.type == Operation::Type::transpose) {
    return fmt::format("{} to {}", axis(operation.from), axis(operation.to));
  }
  return operation == Operation::forward() ? "forward" : "backward";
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

Report summarize(const Implementation& implementation) {
  const AnyPlan& plan = *implementation.plan;
  const std::vector<Operation>& operations = implementation.operations;
  const auto most = [&](auto value) {
    return static_cast<decltype(value)>(largest(static_cast<double>(value), plan.communicator()));
  };
  Report report = plan.report(operations.empty() ? Operation::forward() : operations.front());
  report.field_bytes = most(report.field_bytes);
  report.workspace_bytes = most(plan.workspace_bytes());
  report.engine_bytes = most(report.engine_bytes);
  report.backend_bytes = most(report.backend_bytes);
  report.predicted_seconds = 0;
  for (const Operation& operation : operations) {
    report.predicted_seconds += most(plan.report(operation).predicted_seconds) / static_cast<double>(operations.size());
  }
  return report;
}

std::string choices_text(const Report& report) {
  return fmt::format("grid {}x{}, {}", report.grid.p, report.grid.q, report.backend) +
         (report.engine.empty() ? "" : ", " + report.engine) +
         (report.fusion.empty() || report.fusion == "auto" ? "" : ", fusion " + report.fusion) +
         (report.chunks > 1 ? fmt::format(", {} chunks", report.chunks) : "") +
         (report.batch_parts > 1 ? fmt::format(", {} parts", report.batch_parts) : "") +
         (report.rounds > 1 ? fmt::format(", {} rounds", report.rounds) : "") + (report.graph ? ", graph" : "");
}

Json json_of(const Report& report) {
  return {{"grid", Dims{report.grid.p, report.grid.q}},
          {"backend", report.backend},
          {"engine", report.engine},
          {"fusion", report.fusion},
          {"chunks", report.chunks},
          {"batch_parts", report.batch_parts},
          {"rounds", report.rounds},
          {"graph", report.graph},
          {"field_bytes", report.field_bytes},
          {"workspace_bytes", report.workspace_bytes},
          {"engine_bytes", report.engine_bytes},
          {"backend_bytes", report.backend_bytes},
          {"predicted_seconds", report.predicted_seconds}};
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

std::vector<ProfiledStep> profile(const Implementation& implementation, Rig& rig) {
  std::vector<ProfiledStep> steps;
  for (std::size_t call = 0; call < implementation.operations.size(); ++call) {
    const Operation operation = implementation.operations[call];
    const auto [in, out] = rig.buffers(call, implementation.sequence.in_place);
    const std::vector<StepReport> predicted = implementation.plan->report(operation).steps;
    const std::size_t first = steps.size();
    for (int run = 0; run < profile_runs; ++run) {
      MPI_Barrier(rig.comm());
      const std::vector<StepTime> times = implementation.plan->profile(operation, {.in = in, .out = out});
      for (std::size_t i = 0; i < times.size(); ++i) {
        const double seconds = largest(times[i].seconds, rig.comm());
        if (run == 0) {
          const bool known = i < predicted.size() && predicted[i].name == times[i].name;
          steps.push_back({name_of(operation), times[i].name, seconds, known ? predicted[i].predicted_seconds : NAN});
        }
        steps[first + i].seconds = std::min(steps[first + i].seconds, seconds);
      }
    }
  }
  return steps;
}

std::string profile_text(const std::vector<ProfiledStep>& steps) {
  Table table{{"operation", "step", "time", "share", "predicted"}};
  for (const ProfiledStep& step : steps) {
    double whole = 0;
    for (const ProfiledStep& other : steps) {
      whole += other.operation == step.operation ? other.seconds : 0;
    }
    table.push_back({step.operation, step.name, seconds_text(step.seconds),
                     fmt::format("{:.0f}%", whole > 0 ? 100 * step.seconds / whole : 0),
                     std::isnan(step.predicted_seconds) ? "" : seconds_text(step.predicted_seconds)});
  }
  return table_text(table, 2);
}

Json json_of(const std::vector<ProfiledStep>& steps) {
  Json items = Json::array();
  for (const ProfiledStep& step : steps) {
    items.push_back({{"operation", step.operation},
                     {"name", step.name},
                     {"seconds", step.seconds},
                     {"predicted_seconds", step.predicted_seconds}});
  }
  return items;
}

}  // namespace dtfft::cli
