#pragma once

#include <mpi.h>

#include <array>
#include <dtfft/buffer.hpp>
#include <dtfft/options.hpp>
#include <functional>
#include <vector>

#include "measure/waves.hpp"

namespace dtfft::cli {

/// One operation, with an input whose answer is known.
struct CheckedCall {
  Answer answer;
  std::function<void(void* in, void* out)> run;
};

/// Operations that run in turn, each on the output of the one before: forward and backward, say.
struct CallSequence {
  std::vector<CheckedCall> calls;
  std::function<void()> wait = [] {};  ///< For the device.
  bool in_place = false;
  std::function<void()> restore{};  ///< If set, it comes before each repeat, and is not timed.
};

/// The seconds that one call takes, on the slowest rank.
struct Timing {
  double best = 0;
  double median = 0;
};

/// Checks and times CallSequences, all on the same three buffers. Every method is collective.
class Rig {
 public:
  static constexpr int buffer_count = 3;

  Rig(MPI_Comm comm, Device device, Inspector inspector) : comm_(comm), device_(device), inspector_(inspector) {}

  [[nodiscard]] MPI_Comm comm() const { return comm_; }
  [[nodiscard]] const Inspector& inspector() const { return inspector_; }

  /// Grows the buffers, or the one for calls in place, which may move them and lose what they held.
  void reserve(Index bytes, bool in_place = false);
  void reserve(const CallSequence& sequence);

  /// The input and output of a call. Out of place, nothing is written over the first call's input.
  [[nodiscard]] std::array<void*, 2> buffers(std::size_t call, bool in_place);

  /// The largest relative L2 error of a call; infinite if an output is not finite.
  double check(const CallSequence& sequence);

  /// Runs checked sequences in interleaved rounds, in rotating order, for about `seconds` each.
  std::vector<Timing> time(const std::vector<const CallSequence*>& sequences, double seconds,
                           const Progress& progress = {});

 private:
  double time_repeats(const CallSequence& sequence, Index repeats);
  double time_round(const CallSequence& sequence, Index repeats);

  MPI_Comm comm_;
  Device device_;
  Inspector inspector_;
  std::array<Buffer<char>, buffer_count> buffers_;
};

/// The error above which a result is wrong: far above rounding, at any length, and far below one misplaced element.
double tolerance(Precision precision);

}  // namespace dtfft::cli
