#include "plans/choose/paper_plan.hpp"

#include "geometry/formula/parser.hpp"
#include "plans/choose/cost.hpp"
#include "plans/choose/planner.hpp"
#include "plans/schedule/memory/affordable_schedule.hpp"
#include "plans/schedule/route/global_stages.hpp"
#include "support/fail.hpp"

namespace dtfft::detail {
namespace {

/// Rank 0 stands for all, since it has the longer part of every split. Each rank has a GPU of its own, if any.
Platform platform_on_paper(Machine machine, Device device) {
  if (machine.gpu.empty() && device == Device::cuda) {
    machine.gpu = "h100";
  }
  machine = with_typical_rates(machine);
  std::vector<int> node_of(machine.ranks);
  for (int rank = 0; rank < machine.ranks; ++rank) {
    node_of[rank] = rank / machine.ranks_per_node;
  }
  if (machine.gpu.empty()) {
    return {RankMap(0, std::move(node_of), device), machine};
  }
  RankMap ranks(0, std::move(node_of), Device::cuda);
  ranks.one_gpu_per_node = machine.ranks_per_node == 1;
  return {std::move(ranks), machine, named_gpu(machine.gpu)};
}

/// Changes a Report for one of its Stages.
using Amend = std::function<void(Report& report, const Stage& stage, const EngineContext& context)>;

Report amended_plan(const Dims& dims, Kind kind, Precision precision, const Options& options, const Machine& machine,
                    const std::function<Task(const Problem&)>& task_for, const Amend& amend) {
  if (!options.layouts.empty() || options.like.boxes) {
    fail(ErrorCode::unsupported,
         "a plan on paper cannot take a caller's layouts, or be like another, since it has only one rank's.");
  }
  Platform platform = platform_on_paper(machine, options.device);
  Options on_paper = options;
  on_paper.device = platform.ranks.device;
  Problem problem(dims, kind, precision, on_paper, platform.ranks.size(), 0);
  problem.options.effort = Effort::estimate;
  const Task task = task_for(problem);
  problem.check(task);
  platform.ranks.gpu_aware_mpi = problem.options.gpu_aware_mpi != GpuAwareMpi::off;

  PlanningRanks ranks;
  Selector model{SelectorSettings{}};
  const Choices choices = make_choices(problem, platform, ranks, model);
  const Spaces spaces(problem, choices.grid, 0);
  const Schedule schedule = make_affordable_schedule(problem, spaces, choices, platform, task);
  Report report = assess(schedule, problem, choices, platform);
  for (const Task& first : first_tasks(problem, spaces, choices, platform, [](const auto& work) { return work(); })) {
    if (first != task) {
      const Index bytes = make_affordable_schedule(problem, spaces, choices, platform, first).workspace_bytes;
      report.workspace_bytes = std::max(report.workspace_bytes, bytes);
    }
  }
  const EngineContext context = engine_context(problem, platform, choices.fusion);
  for (const Stage& stage : schedule.stages) {
    amend(report, stage, context);
  }
  return report;
}

void add_kernels(Report& report, const Stage& stage, const EngineContext& context) {
  std::vector<KernelCandidate> ranking = runner_of(stage, context.options.device).explain(context, stage);
  if (!ranking.empty()) {
    report.kernels.push_back({stage.name, std::move(ranking)});
  }
}

}  // namespace

Report plan_on_paper(const Dims& dims, Kind kind, Precision precision, const Options& options, const Machine& machine,
                     Operation operation) {
  return amended_plan(
      dims, kind, precision, options, machine, [&](const Problem& /*problem*/) { return operation; }, add_kernels);
}

Report plan_on_paper(const Dims& dims, Kind kind, Precision precision, const Options& options, const Machine& machine,
                     std::string_view formula) {
  const auto parsed = [&](const Problem& problem) {
    return Task(std::make_shared<const FormulaGraph>(parse_formula(formula, problem.formula_setting())), 1);
  };
  return amended_plan(dims, kind, precision, options, machine, parsed, add_kernels);
}

ForwardCost forward_on_paper(const Dims& dims, Kind kind, Precision precision, const Options& options,
                             const Machine& machine) {
  double engine_fields = 0;
  const auto count_fields = [&](Report& /*report*/, const Stage& stage, const EngineContext& context) {
    engine_fields = std::max(engine_fields, runner_of(stage, context.options.device).cost(context, stage).own_fields);
  };
  const auto forward = [](const Problem& /*problem*/) { return Operation::forward(); };
  Report report = amended_plan(dims, kind, precision, options, machine, forward, count_fields);
  return {std::move(report), engine_fields};
}

}  // namespace dtfft::detail
