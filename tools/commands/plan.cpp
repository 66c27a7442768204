#include <algorithm>
#include <dtfft/formula.hpp>
#include <map>
#include <nlohmann/json.hpp>

#include "cli/formula_file.hpp"
#include "cli/parameter_text.hpp"
#include "cli/report_text.hpp"
#include "commands/commands.hpp"

namespace dtfft::cli {
namespace {

Operation operation_named(const std::string& name) {
  const std::map<std::string, Operation> operations{{"forward", Operation::forward()},
                                                    {"backward", Operation::backward()},
                                                    {"convolve", Operation::convolve()},
                                                    {"xy", Operation::transpose(Space::x_pencil, Space::y_pencil)},
                                                    {"yz", Operation::transpose(Space::y_pencil, Space::z_pencil)},
                                                    {"halo", Operation::halo(Space::physical, HaloMode::fill)}};
  return operations.at(name);
}

Json steps_json(const std::vector<StepReport>& steps) {
  Json items = Json::array();
  for (const StepReport& step : steps) {
    items.push_back({{"name", step.name},
                     {"memory_bytes", step.memory_bytes},
                     {"node_bytes", step.node_bytes},
                     {"network_bytes", step.network_bytes},
                     {"messages", step.messages},
                     {"predicted_seconds", step.predicted_seconds}});
  }
  return items;
}

Json kernels_json(const std::vector<KernelReport>& kernels) {
  Json items = Json::array();
  for (const KernelReport& kernel : kernels) {
    Json candidates = Json::array();
    for (const KernelCandidate& candidate : kernel.candidates) {
      const Json::object_t terms(candidate.terms.begin(), candidate.terms.end());
      candidates.push_back({{"kernel", candidate.kernel}, {"score", candidate.score}, {"terms", terms}});
    }
    items.push_back({{"step", kernel.step}, {"candidates", candidates}});
  }
  return items;
}

Json machine_json(const Machine& machine) {
  Json members{{"ranks", machine.ranks}, {"ranks_per_node", machine.ranks_per_node}, {"gpu", machine.gpu}};
  for (const Rate& rate : rates) {
    members[rate.key] = machine.*rate.member;
  }
  return members;
}

std::string machine_text(const Machine& machine) {
  Table table;
  for (const Rate& rate : rates) {
    table.push_back({"", rate.flag, fmt::format("{:g} {}", machine.*rate.member / rate.size, rate.unit)});
  }
  return "\nTimes are predictions of a model, from these rates:\n" + table_text(table, 3);
}

std::string kernel_text(const KernelReport& kernel, std::size_t most) {
  Table table{{"kernel", "score"}};
  for (std::size_t i = 0; i < std::min(most, kernel.candidates.size()); ++i) {
    const KernelCandidate& candidate = kernel.candidates[i];
    table.push_back({candidate.kernel, fmt::format("{:.3f}", candidate.score)});
    for (const auto& [term, value] : candidate.terms) {
      table.back().push_back(fmt::format("{:.3f}", value));
      if (i == 0) {
        table.front().push_back(term);
      }
    }
  }
  return fmt::format("\nKernels for {}: the model's best {} of {}\n", kernel.step, table.size() - 1,
                     kernel.candidates.size()) +
         table_text(table);
}

}  // namespace

void run_plan(const PlanFlags& flags) {
  const TransformSpec& spec = flags.spec;
  const Options options = with_settings({}, flags.settings);
  Machine machine = flags.machine;
  const bool assumed = assume_typical_nodes(machine, options.device);
  Report report;
  std::vector<FormulaParameter> parameters;
  if (flags.formula) {
    FormulaFile(*flags.formula).use_text([&](const std::string& text) {
      report = explain(spec.dims, spec.kind, spec.precision, options, machine, text);
      parameters = explain_parameters(spec.dims, spec.kind, spec.precision, options, machine, text);
    });
  } else {
    report = explain(spec.dims, spec.kind, spec.precision, options, machine, operation_named(flags.op));
  }
  if (flags.json) {
    Json results = json_of(spec);
    results.update(json_of(report));
    results["machine"] = machine_json(report.machine);
    if (flags.formula) {
      results["formula"] = *flags.formula;
      results.update(json_of(parameters));
    }
    results["steps"] = steps_json(report.steps);
    if (!report.machine.gpu.empty()) {
      results["kernels"] = kernels_json(report.kernels);
    }
    return print(json_document(results));
  }
  std::string text = fmt::format("{} on {}, ranks: {}, per node: {}{}\n", name_of(spec),
                                 report.machine.gpu.empty() ? "cpu" : report.machine.gpu, machine.ranks,
                                 machine.ranks_per_node == 0 ? machine.ranks : machine.ranks_per_node,
                                 assumed ? assumed_nodes_note : "");
  text += to_string(report);
  if (flags.formula) {
    text += '\n' + parameters_text(parameters);
  }
  text += machine_text(report.machine);
  for (const KernelReport& kernel : report.kernels) {
    text += kernel_text(kernel, flags.candidates);
  }
  print(text);
}

}  // namespace dtfft::cli
