#pragma once

#include <dtfft/export.h>

#include <dtfft/options.hpp>
#include <dtfft/types.hpp>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace dtfft {

/// A machine on paper. Rates are per rank and one way; one left at 0 takes a typical value for the device.
struct Machine {
  int ranks = 1;
  int ranks_per_node = 0;        ///< 0 puts all ranks on one node.
  std::string gpu{};             ///< Such as a100 or h100, one per rank; empty for CPUs.
  double memory_bandwidth = 0;   ///< Bytes read plus bytes written, per second.
  double node_bandwidth = 0;     ///< Bytes per second to ranks of the same node.
  double network_bandwidth = 0;  ///< Bytes per second from one whole node to the others.
  double latency = 0;            ///< Seconds per message.
  double flops = 0;              ///< FFT operations per second, on data in cache.
};

/// One step of an operation, on one rank.
struct StepReport {
  std::string name;
  Index memory_bytes = 0;   ///< Read plus written.
  Index node_bytes = 0;     ///< Sent to other ranks of the node.
  Index network_bytes = 0;  ///< Sent to other nodes.
  Index messages = 0;
  double predicted_seconds = 0;
};

struct KernelCandidate {
  std::string kernel;  ///< Its configuration. The `kernel` option takes those of Copy kernels.
  double score = 0;    ///< Higher is better.
  std::vector<std::pair<std::string, double>> terms;
};

/// The block optimizer's ranking for one step, best first.
struct KernelReport {
  std::string step;
  std::vector<KernelCandidate> candidates;
};

/// What a plan chose, and what one operation of it does.
struct Report {
  Grid grid;
  std::string backend;
  std::string fusion;  ///< Empty on the CPU, and "auto" where no Stage has a choice.
  int chunks = 1;
  bool graph = false;
  Index field_bytes = 0;      ///< The rank's largest share of the data, over the spaces that the operation visits.
  Index workspace_bytes = 0;  ///< Without what the FFT engine takes.
  Index engine_bytes = 0;     ///< The engines' tables, and their work areas or cache blocks. 0 on paper.
  std::vector<StepReport> steps;
  std::vector<KernelReport> kernels;
  double predicted_seconds = 0;
  Machine machine;          ///< The rates behind the predictions.
  std::string engine{};     ///< Who transforms the lines, such as "native", or "native+cufft" if the axes differ.
  Index backend_bytes = 0;  ///< A prediction of the GPU memory that NCCL takes for this operation's peers.
  Index batch_parts = 1;    ///< To stay within `max_workspace`, the batch runs in this many parts, one after another.
  int rounds = 1;           ///< Likewise, each field passes through the workspace in this many rounds.
};

/// The measured time of one step, on this rank.
struct StepTime {
  std::string name;
  double seconds = 0;
};

/// Plans on paper, without MPI or a GPU, and reports on the largest rank. A `machine.gpu` implies `device=cuda`.
DTFFT_API Report explain(const Dims& dims, Kind kind, Precision precision, const Options& options,
                         const Machine& machine, Operation operation = Operation::forward());

/// The same for the text of a Formula.
DTFFT_API Report explain(const Dims& dims, Kind kind, Precision precision, const Options& options,
                         const Machine& machine, std::string_view formula);

/// The choices and a table of the steps, as `log=plan` prints them.
DTFFT_API std::string to_string(const Report& report);

}  // namespace dtfft
