#include "plans/paper/simulated_formula.hpp"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <cmath>

#include "geometry/formula/parser.hpp"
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

/// Each rank's arguments after a run.
std::vector<RankMemory> memory_after(const PaperFormula& formula, const std::vector<detail::Schedule>& schedules,
                                     const RunKernel& run_kernel) {
  const PaperPlan& plan = formula.plan;
  const std::vector<DrawnArgument>& arguments = formula.drawn.arguments;
  std::vector<RankMemory> memory(plan.ranks());
  for (int rank = 0; rank < plan.ranks(); ++rank) {
    for (const DrawnArgument& drawn : arguments) {
      memory[rank].push_back(numbers_of(drawn.before, drawn, plan, rank));
    }
    memory[rank].emplace_back(detail::ceil_div(schedules[rank].workspace_bytes, plan.problem().real_bytes()), NAN);
  }
  std::vector<std::vector<double>> on_host;
  std::vector<std::byte*> addresses;
  for (const std::vector<long double>& numbers : memory.front()) {
    addresses.push_back(reinterpret_cast<std::byte*>(on_host.emplace_back(numbers.begin(), numbers.end()).data()));
  }
  simulate(schedules, plan.problem().precision, memory, run_kernel, addresses);
  for (RankMemory& of_rank : memory) {
    for (std::size_t a = 0; a < arguments.size(); ++a) {
      if (lies_on_host(arguments[a])) {
        of_rank[a].assign(on_host[a].begin(), on_host[a].end());
      }
    }
  }
  return memory;
}

DrawnArgument random_argument(const detail::Declaration& declared, const Problem& problem, Random& random) {
  const bool is_field = !declared.is_on_host();
  Term term{declared.name, is_field ? std::optional(declared.space) : std::nullopt, declared.is_complex,
            Values{is_field ? problem.extents(declared.space) : Triple{1, 1, 1}, 1}};
  for (Value& value : term.values.data) {
    value = {static_cast<float>(random.real()), declared.is_complex ? static_cast<float>(random.real()) : 0};
  }
  return {is_field ? DrawnArgument::Type::field : DrawnArgument::Type::number, term};
}

/// An argument as a rank that has all of it holds it.
Term term_in(const std::vector<long double>& numbers, const DrawnArgument& drawn, const PaperPlan& plan) {
  constexpr long double round_offs = 200;
  Term term = drawn.before;
  layout_for(drawn, plan.layout(0, term.space.value_or(Space::physical))).for_each([&](Cell cell) {
    const Value value =
        term.is_complex ? Value(numbers[2 * cell.index], numbers[2 * cell.index + 1]) : numbers[cell.index];
    term.values.data[term.values.index({cell.x, cell.y, cell.z}, 0)] = value;
    term.error = std::max(term.error, round_offs * std::abs(value));
  });
  return term;
}

}  // namespace

PaperFormula formula_as_defined(const Problem& problem, const std::string& text) {
  PaperFormula formula{{problem, {.backend = Backend::p2p}, {0}}, {text, {}}};
  const detail::Problem checked(problem.dims, problem.kind, problem.precision, problem.options, 1, 0);
  const detail::FormulaGraph graph = parse_formula(text, checked.formula_setting());
  std::vector<DrawnArgument>& arguments = formula.drawn.arguments;
  Random random(1);
  for (const detail::Declaration& declared : graph.declarations) {
    arguments.push_back(random_argument(declared, problem, random));
  }
  const RankMemory results = memory_after(formula, formula.schedules(), {}).front();
  for (std::size_t a = 0; a < arguments.size(); ++a) {
    if (graph.declarations[a].is_written) {
      arguments[a].after = term_in(results[a], arguments[a], formula.plan);
    }
  }
  return formula;
}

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

  std::vector<RankMemory> memory;
  ASSERT_NO_THROW(memory = memory_after(formula, schedules, run_kernel));

  const bool rounds = problem.precision == Precision::float32 || problem.options.wire == Wire::single;
  for (int rank = 0; rank < plan.ranks(); ++rank) {
    for (std::size_t a = 0; a < arguments.size(); ++a) {
      const DrawnArgument& drawn = arguments[a];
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
