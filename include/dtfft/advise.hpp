#pragma once

#include <dtfft/export.h>
#include <mpi.h>

#include <array>
#include <dtfft/options.hpp>
#include <dtfft/report.hpp>
#include <dtfft/types.hpp>
#include <vector>

namespace dtfft {

/// Where a size will run, and how it may change.
struct AdviceOptions {
  Device device = Device::cpu;  ///< `cuda` with no `machine.gpu` means an h100.
  Machine machine{};            ///< The ranks, and their GPU if any. A `machine.gpu` implies `cuda`.
  Index batch = 1;
  int count = 8;                ///< The most sizes to list, up to 1,000.
  double max_change = 20;       ///< Of the number of points, in percent.
  Index max_memory = 0;         ///< Bytes per rank for input, output and workspace. 0 is unlimited.
  bool crop = false;            ///< Shrinks axes instead of growing them.
  bool square = false;          ///< All axes get the same length.
  bool reorder = false;         ///< Axes may trade places, where that gains 3% or more.
  std::array<bool, 3> fixed{};  ///< Axes that keep their length. With all fixed, only order and batch are advised.
  Progress progress{};
  bool dealias = false;  ///< The plans have `modes=2/3`.
};

/// One size, and what it costs.
struct Candidate {
  Dims dims;
  std::array<int, 3> axes{0, 1, 2};  ///< The given axis that each of `dims` stands for.
  double change = 0;                 ///< Of the number of points, in percent.
  Index sub_batches = 1;             ///< Calls that the batch takes under `max_memory`.
  Index batch = 1;                   ///< Fields per call.
  double memory_bytes = 0;           ///< Input, output and workspace of one call, on the largest rank.
  double predicted_seconds = 0;      ///< One transform of the whole batch.
  double measured_seconds = 0;       ///< The same, on the slowest rank. 0 if it was not timed.
  double speedup = 1;                ///< Over the size as given: measured if both were timed, else predicted.
};

struct Advice {
  Candidate given;
  std::vector<Candidate> candidates;  ///< Best first, never empty. The size as given leads if nothing beats it.
};

/// Ranks the sizes near `dims`, which has one to three lengths, by a model: it needs no MPI and no GPU. If the limits
/// leave no size, the Error names the limit that binds and the nearest size beyond it.
DTFFT_API Advice advise(const Dims& dims, Kind kind, Precision precision, const AdviceOptions& options = {});

/// As advise(), but times the model's best few and the size as given, with plans on `comm`, whose size replaces
/// `machine.ranks`. It passes over sizes that do not fit the memory. Collective.
DTFFT_API Advice advise_measured(MPI_Comm comm, const Dims& dims, Kind kind, Precision precision,
                                 const AdviceOptions& options = {});

}  // namespace dtfft
