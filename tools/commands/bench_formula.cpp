// dtfft bench --formula.
#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <dtfft/formula.hpp>
#include <nlohmann/json.hpp>
#include <optional>

#include "cli/formula_file.hpp"
#include "cli/parameter_text.hpp"
#include "cli/ranks.hpp"
#include "cli/report_text.hpp"
#include "commands/commands.hpp"
#include "measure/implementation.hpp"
#include "measure/profile.hpp"
#include "measure/sample_arguments.hpp"

namespace dtfft::cli {
namespace {

struct FormulaFigures {
  Report report;  ///< With the largest rank's bytes, as are the parameters.
  std::vector<FormulaParameter> parameters;
  double plan_seconds = 0;
  double formula_seconds = 0;
  Timing timing;
  std::vector<ProfiledStep> steps;
  NamedNumbers numbers;  ///< After the last timed run.
  std::vector<std::string> abnormal_results;
};

NamedNumbers read_numbers(const std::vector<std::string>& settings) {
  NamedNumbers numbers;
  for (const std::string_view setting : settings) {
    const std::size_t equals = setting.find('=');
    const std::string_view text = equals == std::string::npos ? "" : detail::trim(setting.substr(equals + 1));
    double value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error != std::errc{} || end != text.data() + text.size() || !std::isfinite(value)) {
      refuse("--number is '{}', but takes a name and a finite number, as in nu=1e-3.", setting);
    }
    const std::string name(detail::trim(setting.substr(0, equals)));
    if (!numbers.emplace(name, value).second) {
      refuse("--number sets '{}' twice. Give it once.", name);
    }
  }
  return numbers;
}

void expect_numbers_read(const NamedNumbers& numbers, const Formula& formula, const FormulaFile& file) {
  std::vector<std::string> known;
  for (const FormulaParameter& parameter : formula.parameters()) {
    if (parameter.role == FormulaParameter::Role::number && parameter.is_read) {
      known.push_back(parameter.name);
    }
  }
  for (const auto& number : numbers) {
    if (std::ranges::count(known, number.first) == 0) {
      refuse("--number sets '{}', but '{}' reads no such number. {}.", number.first, file.path(),
             known.empty() ? "Leave the flag out" : "Use " + alternatives_text(known));
    }
  }
}

void time_formula(const AnyPlan& plan, const Formula& formula, SampleArguments& arguments, double seconds,
                  ProgressBar& bar, FormulaFigures& figures) {
  CallSequence sequence{.calls = {{{}, [&](void* /*in*/, void* /*out*/) { formula.run(arguments.list()); }}},
                        .wait = [&] { plan.synchronize(); }};
  if (arguments.are_updated()) {
    sequence.restore = [&] { arguments.restore(); };
  }
  const Device device = plan.options().device;
  figures.timing = Rig(world(), device, host_inspector(device)).time({&sequence}, seconds, std::ref(bar)).front();
  figures.numbers = arguments.numbers();
  figures.abnormal_results = arguments.abnormal_results();
  figures.steps = profile("formula", formula.report().steps, world(), [&] {
    arguments.restore();
    MPI_Barrier(world());
    return formula.profile(arguments.list());
  });
}

FormulaFigures measure_formula(const BenchFlags& flags, const FormulaFile& file, Options options) {
  const NamedNumbers numbers = read_numbers(flags.numbers);
  check_room_for(1, flags.spec, options, world());
  ProgressBar bar;
  options.progress = std::ref(bar);
  const Implementation implementation = make_plan(world(), flags.spec, options);
  AnyPlan& plan = *implementation.plan;

  FormulaFigures figures;
  figures.plan_seconds = implementation.plan_seconds;
  std::optional<Formula> formula;
  const double start = MPI_Wtime();
  file.use_text([&](const std::string& text) { formula.emplace(plan, text); });
  figures.formula_seconds = largest(MPI_Wtime() - start);
  expect_numbers_read(numbers, *formula, file);

  const Buffer<char> workspace = lend_workspace(plan);
  SampleArguments arguments(plan, formula->parameters(), numbers);
  time_formula(plan, *formula, arguments, flags.seconds, bar, figures);
  figures.report = of_largest_rank(formula->report(), plan);
  figures.parameters = formula->parameters();
  for (FormulaParameter& parameter : figures.parameters) {
    parameter.size = static_cast<Index>(largest(static_cast<double>(parameter.size)));
  }
  return figures;
}

Json formula_json(const BenchFlags& flags, const FormulaFile& file, Device device, const FormulaFigures& figures) {
  Json results = json_of(flags.spec);
  results.update(json_of(figures.report));
  // A formula has no known answer, no count of operations and no single input, so those fields are null.
  results.update({{"op", "formula"},
                  {"formula", file.path()},
                  {"device", name_of(device)},
                  {"ranks", rank_count()},
                  {"seconds", figures.timing.best},
                  {"median_seconds", figures.timing.median},
                  {"passes", nullptr},
                  {"gflops", nullptr},
                  {"bytes_per_second", nullptr},
                  {"error", nullptr},
                  {"plan_seconds", figures.plan_seconds},
                  {"formula_seconds", figures.formula_seconds},
                  {"numbers", figures.numbers},
                  {"abnormal_results", figures.abnormal_results}});
  results.update(json_of(figures.parameters));
  results["steps"] = json_of(figures.steps);
  return results;
}

std::string formula_text(const BenchFlags& flags, const FormulaFile& file, Device device,
                         const FormulaFigures& figures) {
  const Report& report = figures.report;
  Table summary{{"problem", fmt::format("{} on {}, ranks: {}", name_of(flags.spec), name_of(device), rank_count())},
                {"formula", file.path()},
                {"choices", choices_text(report)},
                {"planning", fmt::format("{}, and {} for the formula", seconds_text(figures.plan_seconds),
                                         seconds_text(figures.formula_seconds))},
                {"memory", fmt::format("{} per rank for the arguments, {} of workspace, and {} for the FFT engine",
                                       bytes_text(argument_bytes(figures.parameters)),
                                       bytes_text(report.workspace_bytes), bytes_text(report.engine_bytes))},
                {"time", fmt::format("{} per run (median {})", seconds_text(figures.timing.best),
                                     seconds_text(figures.timing.median))}};
  std::vector<std::string> numbers;
  numbers.reserve(figures.numbers.size());
  for (const auto& [name, value] : figures.numbers) {
    numbers.push_back(fmt::format("{} = {:g}", name, value));
  }
  if (!numbers.empty()) {
    summary.push_back({"numbers", detail::listed(numbers, ", ")});
  }
  return table_text(summary, 2) + "\n" + parameters_text(figures.parameters) + "\n" + profile_text(figures.steps);
}

}  // namespace

void run_formula_bench(const BenchFlags& flags) {
  const Options options = options_to_run(flags.device, flags.settings);
  world();  // So that only the root rank reads the file, whatever launched the ranks.
  const FormulaFile file(flags.formula.value());
  const FormulaFigures figures = measure_formula(flags, file, options);
  if (is_root() && !figures.abnormal_results.empty()) {
    fmt::print(stderr,
               "warning: NaNs, infinities or denormal numbers in {} can change the time. If the numbers cause them, "
               "give yours with --number.\n",
               detail::listed(figures.abnormal_results, " and "));
  }
  print(flags.json ? json_document(formula_json(flags, file, options.device, figures))
                   : formula_text(flags, file, options.device, figures));
}

}  // namespace dtfft::cli
