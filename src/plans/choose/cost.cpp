#include "plans/choose/cost.hpp"

#include <cmath>

#include "backends/exchange/transport.hpp"
#include "geometry/interleaved_stage.hpp"
#include "plans/schedule/route/global_stages.hpp"
#include "support/names.hpp"
#include "support/overloaded.hpp"

namespace dtfft::detail {
namespace {

struct Rates {
  std::string_view gpu;
  double memory, node, network, latency, flops;
};

/// The GPUs' memory rates are those of a device copy, and their links those of NVIDIA's eight-GPU nodes. The CPU is one
/// core of a busy server.
constexpr std::array typical_rates{
    Rates{"", 14e9, 2.5e9, 25e9, 2e-6, 12e9},         Rates{"v100", 0.8e12, 150e9, 50e9, 2e-6, 5e12},
    Rates{"a100", 1.7e12, 300e9, 200e9, 2e-6, 7e12},  Rates{"h100", 3.0e12, 450e9, 400e9, 2e-6, 24e12},
    Rates{"h200", 4.3e12, 450e9, 400e9, 2e-6, 24e12},
};

constexpr double launch_seconds = 4e-6;
constexpr double host_view_seconds = 0.2e-6;
constexpr double host_signal_seconds = 0.1e-6;

/// A run of memory costs as much as one this much longer.
constexpr double run_overhead_bytes = 64;

/// Bytes per second from GPU to GPU through pinned host memory and MPI.
constexpr double staged_bandwidth = 4e9;

Machine rates_with(const Platform& platform, Backend backend) {
  Machine rates = platform.rates;
  if (const TransportTraits traits = transport_named(backend).traits(platform.ranks); traits.stages_through_host) {
    if (!traits.maps_peers) {
      rates.node_bandwidth = staged_bandwidth;
    }
    rates.network_bandwidth = std::min(rates.network_bandwidth, staged_bandwidth * rates.ranks_per_node);
  }
  return rates;
}

std::string engine_names(const Problem& problem, const Platform& platform) {
  std::string names;
  for (const FftEngine* engine : engines_in_use(problem, platform)) {
    names.append(names.empty() ? "" : "+").append(name_of(engine->name()));
  }
  return names;
}

std::set<int> receivers_of(const Schedule& schedule) {
  std::set<int> peers;
  for (const Exchange& exchange : schedule.exchanges) {
    for (const Message& message : exchange.sends) {
      peers.insert(message.peer);
    }
  }
  return peers;
}

/// The bytes of an Operand's Views. Adds to `cost` what they are worth, given the length of their runs.
Index traffic(const Operand& operand, double& cost) {
  Index bytes = 0;
  for (View view : operand.views) {
    for (int axis = 0; axis < batch_axis; ++axis) {  // A table is read once, and then lies in a cache.
      view.box.count[axis] = view.location.stride[axis] == 0 ? 1 : view.box.count[axis];
    }
    const Index own = view.box.volume() * operand.stored().bytes();
    const Copy nest = canonical({view.box.count, view.location, view.location});
    const Index run = (nest.to.stride[0] == 1 ? nest.count[0] : 1) * operand.stored().bytes();
    bytes += own;
    cost += static_cast<double>(own) * (1 + run_overhead_bytes / static_cast<double>(run));
  }
  return bytes;
}

/// Follows a rank's clock through the steps of its Schedule.
class Timeline {
 public:
  Timeline(const Schedule& schedule, const Problem& problem, const EngineContext& context, const RankMap& ranks,
           Machine rates)
      : schedule_(schedule),
        context_(context),
        gpu_(problem.on_gpu()),
        ranks_(ranks),
        machine_(std::move(rates)),
        node_ranks_(static_cast<double>(ranks.near.size())),
        arrival_(schedule.exchanges.size()) {}

  std::vector<StepReport> steps() && {
    for (const Step& step : schedule_.steps) {
      std::visit(Overloaded{[&](const RunStage& run) { add(stage_report(schedule_.stages[run.stage])); },
                            [&](const StartExchange& start) { add(start_report(step.name, start.exchange)); },
                            [&](const FinishExchange& finish) { add_finish(step.name, finish); },
                            [&](const OpenInbox& open) { add(signal_report(step.name, open.inbox)); },
                            [&](const CloseInbox& close) { add(signal_report(step.name, close.inbox)); },
                            [&](const CombineTotals& /*combine*/) { add(combine_report(step.name)); }},
                 step.action);
    }
    return std::move(steps_);
  }

 private:
  void add(StepReport report) {
    clock_ += report.predicted_seconds;
    steps_.push_back(std::move(report));
  }

  void add_finish(const std::string& name, const FinishExchange& finish) {
    add({.name = name, .predicted_seconds = std::max(0.0, arrival_[finish.exchange] - clock_)});
    if (finish.unpack) {
      add(stage_report(schedule_.stages[*finish.unpack]));
    }
  }

  /// A CPU reads a cache line of each peer's. A GPU's stream takes the flags one after another.
  [[nodiscard]] StepReport signal_report(const std::string& name, int inbox) const {
    const std::size_t peers =
        std::max(schedule_.inboxes[inbox].writers.size(), schedule_.inboxes[inbox].targets.size());
    const double each = gpu_ ? machine_.latency : host_signal_seconds;
    return {.name = name,
            .predicted_seconds = 2 * (gpu_ ? launch_seconds : machine_.latency) + each * static_cast<double>(peers)};
  }

  [[nodiscard]] StepReport combine_report(const std::string& name) const {
    return {.name = name,
            .predicted_seconds = (gpu_ ? 2 * launch_seconds : 0) + machine_.latency * std::log2(ranks_.size())};
  }

  /// Fields that have room to interleave are taken to do so.
  [[nodiscard]] StepReport stage_report(const Stage& given) const {
    const std::optional<InterleavedStage> interleaved = InterleavedStage::of(given, schedule_);
    const Stage& stage = interleaved ? interleaved->batch : given;
    const StageCost work = runner_of(stage, ranks_.device).cost(context_, stage);
    return assess_stage(schedule_, stage, work, context_.options, machine_);
  }

  /// A GPU's links and a network move data while the rank goes on. Within a node, a CPU copies messages itself.
  StepReport start_report(const std::string& name, int index) {
    StepReport report{name};
    const Exchange& exchange = schedule_.exchanges[index];
    for (const Message& message : exchange.sends) {
      (ranks_.is_near(message.peer) ? report.node_bytes : report.network_bytes) += message.bytes;
    }
    report.messages = std::ssize(exchange.sends);
    const double within = static_cast<double>(report.node_bytes) / machine_.node_bandwidth;
    const double between = static_cast<double>(report.network_bytes) * node_ranks_ / machine_.network_bandwidth;
    report.predicted_seconds = static_cast<double>(report.messages) * machine_.latency + (gpu_ ? 0 : within);
    wire_free_ = std::max(wire_free_, clock_ + report.predicted_seconds) + std::max(between, gpu_ ? within : 0);
    arrival_[index] = wire_free_;
    return report;
  }

  const Schedule& schedule_;
  EngineContext context_;
  bool gpu_;
  const RankMap& ranks_;
  Machine machine_;
  double node_ranks_;
  double clock_ = 0;
  double wire_free_ = 0;
  std::vector<double> arrival_;
  std::vector<StepReport> steps_;
};

}  // namespace

Machine with_typical_rates(Machine machine) {
  constexpr int most_ranks = 1 << 22;
  if (machine.ranks < 1 || machine.ranks > most_ranks || machine.ranks_per_node < 0) {
    refuse("a machine with {} ranks and {} per node cannot be planned for. Give 1 to {} ranks.", machine.ranks,
           machine.ranks_per_node, most_ranks);
  }
  machine.ranks_per_node =
      machine.ranks_per_node == 0 ? machine.ranks : std::min(machine.ranks_per_node, machine.ranks);
  const Rates& typical =
      typical_rates[machine.gpu.empty()
                        ? 0
                        : 1 + find_name(machine.gpu, name_list("v100", "a100", "h100", "h200"), "a known GPU")];
  machine.gpu = typical.gpu;
  const auto fill = [](double& rate, double fallback, const char* name) {
    if (!std::isfinite(rate) || rate < 0) {
      refuse("the machine's {} is {}, but must be positive, or 0 for a typical value.", name, rate);
    }
    rate = rate == 0 ? fallback : rate;
  };
  fill(machine.memory_bandwidth, typical.memory, "memory bandwidth");
  fill(machine.node_bandwidth, typical.node, "node bandwidth");
  fill(machine.network_bandwidth, typical.network, "network bandwidth");
  fill(machine.latency, typical.latency, "latency");
  fill(machine.flops, typical.flops, "flop rate");
  return machine;
}

StepReport assess_stage(const Schedule& schedule, const Stage& stage, const StageCost& work, const Options& options,
                        const Machine& rates) {
  StepReport report{stage.name};
  double cost = 0;
  Index read = 0;
  for (const Operand* operand : stage.operands()) {
    read += operand == &stage.output ? 0 : traffic(*operand, cost);
  }
  if (const Pointwise* const step = stage.pointwise()) {
    for (const Program::Store& store : step->program->stores) {
      read += step->program->arrays[store.array].is_read ? traffic(step->arrays[store.array], cost) : 0;
    }
  }
  const Index written = traffic(stage.output, cost);
  const Index field_bytes = stage.output.box.volume() * stage.output.element.bytes();
  const double further = work.extra_passes * 2 * static_cast<double>(field_bytes);
  // A Stage that only copies moves what its two sides have in common.
  const double share =
      stage.is_copy() ? 2.0 * static_cast<double>(std::min(read, written)) / static_cast<double>(read + written) : 1;
  report.memory_bytes = std::llround(share * static_cast<double>(read + written) + further);
  for (const Operand* side : {&stage.input, &stage.output}) {
    for (const View& view : side->views) {
      const Area& area = schedule.areas[view.location.area];
      report.node_bytes += area.home == Area::Home::peer ? view.box.volume() * area.element.bytes() : 0;
    }
  }
  const double moving = (share * cost + further) / rates.memory_bandwidth;
  const double computing = work.flops / rates.flops / (stage.input.element.precision == Precision::float32 ? 2 : 1);
  if (options.device == Device::cuda) {
    report.predicted_seconds =
        launch_seconds + std::max({moving, computing, static_cast<double>(report.node_bytes) / rates.node_bandwidth});
  } else {
    report.predicted_seconds =
        (moving + computing) / options.threads.value() +
        host_view_seconds * static_cast<double>(stage.input.views.size() + stage.output.views.size());
  }
  return report;
}

Report assess(const Schedule& schedule, const Problem& problem, const Choices& choices, const Platform& platform,
              CostDetail detail) {
  Report report;
  report.grid = choices.grid;
  report.backend = name_of(choices.backend);
  report.fusion = problem.on_gpu() ? name_of(choices.fusion) : "";
  report.engine = engine_names(problem, platform);
  report.chunks =
      problem.options.chunks == 0 || schedule.rounds > 1 || schedule.batch_parts > 1 ? schedule.chunks : choices.chunks;
  report.batch_parts = schedule.batch_parts;
  report.rounds = schedule.rounds;
  report.graph = choices.graph;
  report.field_bytes = schedule.field_bytes;
  report.workspace_bytes = schedule.workspace_bytes;
  report.backend_bytes = transport_named(choices.backend).own_bytes(platform.ranks, receivers_of(schedule));
  report.machine = platform.rates;
  EngineContext context = engine_context(problem, platform, choices.fusion);
  context.detail = detail;
  report.steps = Timeline(schedule, problem, context, platform.ranks, rates_with(platform, choices.backend)).steps();
  for (StepReport& step : report.steps) {
    for (Index* const sum : {&step.memory_bytes, &step.node_bytes, &step.network_bytes, &step.messages}) {
      *sum *= schedule.batch_parts;
    }
    step.predicted_seconds *= static_cast<double>(schedule.batch_parts);
    report.predicted_seconds += step.predicted_seconds;
  }
  return report;
}

}  // namespace dtfft::detail
