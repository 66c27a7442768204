// Usage: advisor_regret cpu|cuda SEED | advisor_fit cpu|GPU
// Fits the weights in the native engine's cost.hpp to the times on standard input, and prints them. GPU is the name of
// the one that took the times, such as h200.

#include <fmt/format.h>

#include <cmath>
#include <cstdlib>
#include <iostream>
#include <sstream>

#include "backends/fft/native_cpu/cost.hpp"
#include "backends/fft/native_gpu/cost.hpp"
#include "kernels/optimizer/named_terms.hpp"
#include "plans/choose/cost.hpp"
#include "plans/choose/planner.hpp"
#include "plans/schedule/memory/affordable_schedule.hpp"
#include "plans/schedule/route/global_stages.hpp"
#include "support/names.hpp"

namespace dtfft::detail {
namespace {

constexpr auto cpu_weights = std::to_array<NamedTerm<CpuCostWeights>>({
    {"step", &CpuCostWeights::step},
    {"instruction", &CpuCostWeights::instruction},
    {"looped_radix", &CpuCostWeights::looped_radix},
    {"ragged_lines", &CpuCostWeights::ragged_lines},
    {"misaligned_rows", &CpuCostWeights::misaligned_rows},
});

constexpr auto gpu_weights = std::to_array<NamedTerm<GpuCostWeights>>({
    {"pass", &GpuCostWeights::pass},
    {"instruction", &GpuCostWeights::instruction},
    {"odd_and_real", &GpuCostWeights::odd_and_real},
    {"misalignment", &GpuCostWeights::misalignment},
    {"penalty", &GpuCostWeights::penalty},
});

/// A predicted time over the measured one: how far it is above 1, and how it grows with each weight.
struct Equation {
  double error = 0;
  std::vector<double> slopes;
};

/// Least squares by coordinate descent, with no weight below 0.
void descend(std::vector<Equation>& equations, std::size_t index, double& weight) {
  double slope = 0;
  double curvature = 0;
  for (const Equation& equation : equations) {
    slope += equation.slopes[index] * equation.error;
    curvature += equation.slopes[index] * equation.slopes[index];
  }
  const double step = curvature > 0 ? std::max(-slope / curvature, -weight) : 0;
  weight += step;
  for (Equation& equation : equations) {
    equation.error += step * equation.slopes[index];
  }
}

double typical_error(const std::vector<Equation>& equations) {
  double sum = 0;
  for (const Equation& equation : equations) {
    sum += equation.error * equation.error;
  }
  return std::sqrt(sum / static_cast<double>(equations.size()));
}

Problem problem_of(std::istream& words, Device device) {
  std::string kind;
  std::string precision;
  std::string dims;
  words >> kind >> precision >> dims;
  return {parse_dims(dims),
          parse_name<Kind>(kind, "a kind"),
          parse_name<Precision>(precision, "a precision"),
          Options{.device = device},
          1,
          0};
}

template <class Weights, std::size_t Count>
void fit(const Platform& platform, StageCost (*cost)(const EngineContext&, const Stage&, const Weights&),
         const std::array<NamedTerm<Weights>, Count>& all, Weights weights) {
  std::vector<Equation> equations;
  for (std::string line; std::getline(std::cin, line);) {
    if (line.starts_with('#')) {
      continue;
    }
    std::istringstream words(line);
    const Problem problem = problem_of(words, platform.ranks.device);
    double measured = 0;
    if (!(words >> measured) || measured <= 0) {
      refuse("the line '{}' does not end with a time.", line);
    }
    if (std::ranges::any_of(engines_in_use(problem, platform),
                            [](const FftEngine* engine) { return engine->name() != Engine::native; })) {
      continue;
    }
    PlanningRanks on_paper;
    Selector model{SelectorSettings{}};
    const Choices choices = make_choices(problem, platform, on_paper, model);
    const Schedule schedule =
        make_affordable_schedule(problem, Spaces(problem, choices.grid, 0), choices, platform, Operation::forward());
    EngineContext context = engine_context(problem, platform, choices.fusion);
    context.detail = CostDetail::kernels;
    const auto ratio_with = [&](const Weights& tried) {
      double seconds = 0;
      for (const Stage& stage : schedule.stages) {
        const StageCost work = stage.is_copy() ? StageCost{} : cost(context, stage, tried);
        seconds += assess_stage(schedule, stage, work, problem.options, platform.rates).predicted_seconds;
      }
      return seconds / measured;
    };
    const double ratio = ratio_with(weights);
    Equation& equation = equations.emplace_back(Equation{ratio - 1, {}});
    for (const NamedTerm<Weights>& term : all) {
      Weights more = weights;
      more.*term.value += 1;
      equation.slopes.push_back(ratio_with(more) - ratio);
    }
  }
  if (equations.empty()) {
    refuse("standard input has no times of the native engine. Give it the output of advisor_regret.");
  }
  const double error_before = typical_error(equations);
  constexpr int sweeps = 3000;
  for (int sweep = 0; sweep < sweeps; ++sweep) {
    for (std::size_t i = 0; i < Count; ++i) {
      descend(equations, i, weights.*all[i].value);
    }
  }
  fmt::print("// {} times, with a typical error of {:.1f}%. Today's weights have {:.1f}%.\n", equations.size(),
             100 * typical_error(equations), 100 * error_before);
  for (const NamedTerm<Weights>& term : all) {
    fmt::print(".{} = {:.3g},\n", term.name, weights.*term.value);
  }
}

void fit_for(const std::string& name) {
  if (name == "cpu") {
    fit({RankMap(0, {0}, Device::cpu), with_typical_rates({})}, native_cpu_cost, cpu_weights, fitted_cpu_weights);
  } else {
    fit({RankMap(0, {0}, Device::cuda), with_typical_rates({.gpu = name}), named_gpu(name)}, native_gpu_cost,
        gpu_weights, fitted_gpu_weights);
  }
}

}  // namespace
}  // namespace dtfft::detail

int main(int argc, char** argv) try {
  if (argc != 2) {
    std::cerr << "usage: advisor_regret cpu|cuda SEED | advisor_fit cpu|GPU\n";
    return EXIT_FAILURE;
  }
  dtfft::detail::fit_for(argv[1]);
  return EXIT_SUCCESS;
} catch (const std::exception& error) {
  std::cerr << "advisor_fit: " << error.what() << '\n';
  return EXIT_FAILURE;
}
