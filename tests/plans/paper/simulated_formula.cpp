#include "plans/paper/simulated_formula.hpp"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <cmath>

#include "support/formula_job.hpp"

namespace dtfft::test {
namespace {

/// A rank's part of a Term, and NaN everywhere else.
std::vector<long double> numbers_of(const Term& term, const DrawnArgument& drawn, const PaperPlan& plan, int rank) {
  const Layout layout = layout_for(drawn, plan.layout(rank, drawn.before.space.value_or(Space::physical)));
  const Index width = drawn.before.is_complex ? 2 : 1;
  std::vector<long double> numbers(layout.size * width, NAN);
  layout.for_each([&](Cell cell) {
    const Value value = term.values.data[term.values.index({cell.x, cell.y, cell.z}, 0)];
    const std::array parts{value.real(), value.imag()};
    std::copy_n(parts.begin(), width, &numbers[cell.index * width]);
  });
  return numbers;
}

std::string description_of(const PaperFormula& formula, const detail::Schedule& schedule) {
  std::string text = fmt::format("seed {}: {}\n{}\n", formula.seed, formula.plan.text(), formula.drawn.text);
  for (const detail::Stage& stage : schedule.stages) {
    text += stage.name + "; ";
  }
  return text;
}

}  // namespace

PaperFormula random_gpu_formula(std::uint64_t seed, Engine engine) {
  Random random(seed);
  PaperPlan plan = random_gpu_plan(random, engine);
  plan.saving = {.overlap = plan.saving.overlap, .slices = random.between(1, 2), .separately = random.one_in(5)};
  RandomFormula drawn = random_formula(plan.problem(), seed);
  return {std::move(plan), std::move(drawn), seed};
}

void expect_right(const PaperFormula& formula, const RunKernel& run_kernel) {
  const PaperPlan& plan = formula.plan;
  const Problem& problem = plan.problem();
  const std::vector<DrawnArgument>& arguments = formula.drawn.arguments;
  const std::vector<detail::Schedule> schedules = formula.schedules();
  SCOPED_TRACE(description_of(formula, schedules.front()));

  std::vector<RankMemory> memory(plan.ranks());
  for (int rank = 0; rank < plan.ranks(); ++rank) {
    for (const DrawnArgument& drawn : arguments) {
      memory[rank].push_back(numbers_of(drawn.before, drawn, plan, rank));
    }
    memory[rank].emplace_back(detail::ceil_div(schedules[rank].workspace_bytes, problem.real_bytes()), NAN);
  }
  std::vector<std::vector<double>> on_host;
  std::vector<std::byte*> addresses;
  for (const std::vector<long double>& numbers : memory.front()) {
    addresses.push_back(reinterpret_cast<std::byte*>(on_host.emplace_back(numbers.begin(), numbers.end()).data()));
  }
  ASSERT_NO_THROW(simulate(schedules, problem.precision, memory, run_kernel, addresses));

  const bool rounds = problem.precision == Precision::float32 || problem.options.wire == Wire::single;
  for (int rank = 0; rank < plan.ranks(); ++rank) {
    for (std::size_t a = 0; a < arguments.size(); ++a) {
      const DrawnArgument& drawn = arguments[a];
      if (lies_on_host(drawn)) {
        memory[rank][a].assign(on_host[a].begin(), on_host[a].end());
      }
      const std::vector<long double> wanted = numbers_of(drawn.after.value_or(drawn.before), drawn, plan, rank);
      const long double tolerance = drawn.after ? drawn.after->error * (rounds ? 0x1p-24 : 0x1p-53) : 0;
      for (std::size_t i = 0; i < wanted.size(); ++i) {
        const long double found = memory[rank][a][i];
        ASSERT_TRUE(std::isnan(wanted[i]) ? std::isnan(found) : std::abs(found - wanted[i]) <= tolerance)
            << fmt::format("Number {} of {} on rank {} is {}, and should be {}.", i, drawn.before.text, rank, found,
                           wanted[i]);
      }
    }
  }
}

}  // namespace dtfft::test
