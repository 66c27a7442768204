#include "measure/profile.hpp"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "cli/ranks.hpp"

namespace dtfft::cli {
namespace {

constexpr int profile_runs = 3;

std::string operation_label(Operation operation) {
  const auto axis = [](Space pencil) { return name_of(pencil).front(); };
  if (operation.type == Operation::Type::transpose) {
    return fmt::format("{} to {}", axis(operation.from), axis(operation.to));
  }
  return name_of(operation.type);
}

}  // namespace

std::vector<ProfiledStep> profile(const std::string& label, const std::vector<StepReport>& predicted, MPI_Comm comm,
                                  const std::function<std::vector<StepTime>()>& profile_once) {
  std::vector<ProfiledStep> steps;
  for (int run = 0; run < profile_runs; ++run) {
    const std::vector<StepTime> times = profile_once();
    for (std::size_t i = 0; i < times.size(); ++i) {
      const double seconds = largest(times[i].seconds, comm);
      if (run == 0) {
        const bool known = i < predicted.size() && predicted[i].name == times[i].name;
        steps.push_back({label, times[i].name, seconds, known ? predicted[i].predicted_seconds : NAN});
      }
      steps[i].seconds = std::min(steps[i].seconds, seconds);
    }
  }
  return steps;
}

std::vector<ProfiledStep> profile(const Implementation& implementation, Rig& rig) {
  AnyPlan& plan = *implementation.plan;
  std::vector<ProfiledStep> steps;
  for (std::size_t call = 0; call < implementation.operations.size(); ++call) {
    const Operation operation = implementation.operations[call];
    const auto profile_once = [&] {
      const auto [in, out] = rig.buffers(call, implementation.sequence.in_place);
      MPI_Barrier(rig.comm());
      return plan.profile(operation, {.in = in, .out = out});
    };
    const auto more = profile(operation_label(operation), plan.report(operation).steps, rig.comm(), profile_once);
    steps.insert(steps.end(), more.begin(), more.end());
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
