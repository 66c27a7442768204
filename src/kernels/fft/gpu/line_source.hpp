#pragma once

#include <optional>
#include <string>

#include "kernels/fft/common/twiddles.hpp"
#include "kernels/fft/gpu/line_arguments.cuh"
#include "kernels/fft/gpu/tile_layout.hpp"

// From a LineList and a LineChoice to a kernel's source and arguments. None of it needs a GPU.
namespace dtfft::detail {

/// All twiddle factors of a kernel, in one table: those of its steps first.
struct TwiddleTable {
  TwiddleTable(const LineList& list, const LineChoice& choice);

  Twiddles values;
  Index halves = 0;  ///< Where the tables of LineRules begin.
  Index shifts = 0;
  Index second_shifts = 0;
  Index rotations = 0;  ///< Where all roots of LineList::whole_length begin.

  /// In the list's precision.
  [[nodiscard]] std::vector<std::byte> bytes(Precision precision) const;
};

/// The side whose data is not worth keeping in L2.
enum class Streaming { none, input, output };

/// The struct that specialises a kernel's template. It depends on no count and no stride but 1, so that Stages and
/// ranks share it.
std::string line_spec(const LineList& list, const LineChoice& choice, Streaming streaming = Streaming::none);

/// All groups if they are the same lines of different fields, and otherwise 1.
Index groups_per_launch(const LineList& list);

/// The name of the template that runs a block.
const char* tile_template(const LineList& list);

/// The source of a kernel `lines(GroupArguments)`, or with a Program of `lines(GroupArguments, ProgramArguments)`.
std::string line_source(const LineList& list, const LineChoice& choice);

/// The arguments of a launch, laid out as LineArguments is.
class LineLaunch {
 public:
  /// `downwards` takes the last tile first.
  LineLaunch(const LineList& list, const LineGroup& group, const LineChoice& choice, const void* twiddles,
             bool downwards);

  [[nodiscard]] Index blocks() const { return blocks_; }
  [[nodiscard]] std::size_t argument_bytes() const { return arguments_.size(); }

  /// Points the arguments at the Areas of a run, and returns them.
  void* arguments(Addresses areas);

  /// The same for its Program. Null if it has none.
  void* program_arguments(Addresses areas, const CallValues& call);

 private:
  struct Origin {
    int area;
    Index bytes;
  };

  Index blocks_;
  std::optional<ProgramLaunch> program_;
  std::vector<Origin> origins_;
  std::vector<std::byte> arguments_;
};

}  // namespace dtfft::detail
