#include "module.hpp"

// Structures reach Python as dictionaries with the same names, which pydtfft/_reports.py makes into data classes.
namespace dtfft::python {
namespace {

using namespace nb::literals;

template <class... Keywords>
nb::dict make_dict(Keywords&&... keywords) {
  return nb::cast<nb::dict>(nb::dict().type()(std::forward<Keywords>(keywords)...));
}

template <class Item>
nb::list list_of(const std::vector<Item>& items, nb::dict (*convert)(const Item&)) {
  nb::list list;
  for (const Item& item : items) {
    list.append(convert(item));
  }
  return list;
}

Machine machine_of(const nb::handle& given) {
  const auto rate = [&](const char* name) { return nb::cast<double>(given.attr(name)); };
  return {.ranks = nb::cast<int>(given.attr("ranks")),
          .ranks_per_node = nb::cast<int>(given.attr("ranks_per_node")),
          .gpu = nb::cast<std::string>(given.attr("gpu")),
          .memory_bandwidth = rate("memory_bandwidth"),
          .node_bandwidth = rate("node_bandwidth"),
          .network_bandwidth = rate("network_bandwidth"),
          .latency = rate("latency"),
          .flops = rate("flops")};
}

nb::dict machine_dict(const Machine& machine) {
  return make_dict("ranks"_a = machine.ranks, "ranks_per_node"_a = machine.ranks_per_node, "gpu"_a = machine.gpu,
                   "memory_bandwidth"_a = machine.memory_bandwidth, "node_bandwidth"_a = machine.node_bandwidth,
                   "network_bandwidth"_a = machine.network_bandwidth, "latency"_a = machine.latency,
                   "flops"_a = machine.flops);
}

nb::dict step_dict(const StepReport& step) {
  return make_dict("name"_a = step.name, "memory_bytes"_a = step.memory_bytes, "node_bytes"_a = step.node_bytes,
                   "network_bytes"_a = step.network_bytes, "messages"_a = step.messages,
                   "predicted_seconds"_a = step.predicted_seconds);
}

nb::dict kernel_dict(const KernelCandidate& candidate) {
  return make_dict("kernel"_a = candidate.kernel, "score"_a = candidate.score, "terms"_a = candidate.terms);
}

nb::dict ranking_dict(const KernelReport& ranking) {
  return make_dict("step"_a = ranking.step, "candidates"_a = list_of(ranking.candidates, kernel_dict));
}

nb::dict candidate_dict(const Candidate& size) {
  return make_dict("dims"_a = size.dims, "axes"_a = size.axes, "change"_a = size.change,
                   "sub_batches"_a = size.sub_batches, "batch"_a = size.batch, "memory_bytes"_a = size.memory_bytes,
                   "predicted_seconds"_a = size.predicted_seconds, "measured_seconds"_a = size.measured_seconds,
                   "speedup"_a = size.speedup);
}

nb::dict component_dict(const Component& component) {
  return make_dict("name"_a = component.name, "available"_a = component.available, "detail"_a = component.detail);
}

nb::dict rank_dict(const RankInfo& rank) {
  return make_dict("host"_a = rank.host, "node"_a = rank.node, "cpus"_a = rank.cpus, "gpu"_a = rank.gpu,
                   "gpus"_a = rank.gpus, "peer_gpus"_a = rank.peer_gpus,
                   "ignored_variables"_a = rank.ignored_variables);
}

nb::tuple advice_for(std::optional<int> comm, const Dims& dims, Kind kind, Precision precision,
                     const AdviceOptions& options) {
  const Advice advice = without_gil([&] {
    return comm ? advise_measured(detail::comm_from_integer(*comm), dims, kind, precision, options)
                : advise(dims, kind, precision, options);
  });
  return nb::make_tuple(candidate_dict(advice.given), list_of(advice.candidates, candidate_dict));
}

nb::dict system_dict(int comm) {
  const SystemInfo info = without_gil([&] { return system_info(detail::comm_from_integer(comm)); });
  return make_dict("libraries"_a = list_of(info.libraries, component_dict),
                   "gpus"_a = list_of(info.gpus, component_dict),
                   "cpu_backends"_a = list_of(info.cpu_backends, component_dict),
                   "gpu_backends"_a = list_of(info.gpu_backends, component_dict), "rank"_a = rank_dict(info.rank));
}

}  // namespace

nb::dict dict_of(const Report& report) {
  return make_dict("grid"_a = std::pair(report.grid.p, report.grid.q), "backend"_a = report.backend,
                   "engine"_a = report.engine, "fusion"_a = report.fusion, "chunks"_a = report.chunks,
                   "graph"_a = report.graph, "batch_parts"_a = report.batch_parts, "rounds"_a = report.rounds,
                   "field_bytes"_a = report.field_bytes, "workspace_bytes"_a = report.workspace_bytes,
                   "engine_bytes"_a = report.engine_bytes, "backend_bytes"_a = report.backend_bytes,
                   "steps"_a = list_of(report.steps, step_dict), "kernels"_a = list_of(report.kernels, ranking_dict),
                   "predicted_seconds"_a = report.predicted_seconds, "machine"_a = machine_dict(report.machine),
                   "text"_a = to_string(report));
}

void bind_reports(nb::module_& module) {
  nb::class_<AdviceOptions>(module, "AdviceOptions")
      .def(nb::init<>())
      .def_rw("device", &AdviceOptions::device)
      .def_rw("batch", &AdviceOptions::batch)
      .def_rw("count", &AdviceOptions::count)
      .def_rw("max_change", &AdviceOptions::max_change)
      .def_rw("max_memory", &AdviceOptions::max_memory)
      .def_rw("crop", &AdviceOptions::crop)
      .def_rw("square", &AdviceOptions::square)
      .def_rw("reorder", &AdviceOptions::reorder)
      .def_rw("fixed", &AdviceOptions::fixed)
      .def("set_machine", [](AdviceOptions& options, nb::handle machine) { options.machine = machine_of(machine); })
      .def("set_progress", [](AdviceOptions& options, const std::optional<Progress>& function) {
        options.progress = progress_of(function);
      });
  module.def("advise", advice_for);
  module.def("explain", [](const Dims& dims, Kind kind, Precision precision, const Options& options, nb::handle machine,
                           Operation operation) {
    return dict_of(explain(dims, kind, precision, options, machine_of(machine), operation));
  });
  module.def("system_info", system_dict);
}

}  // namespace dtfft::python
