#pragma once

#include <optional>
#include <vector>

#include "kernels/fft/gpu/line_arguments.cuh"
#include "kernels/fft/gpu/line_choice.hpp"
#include "kernels/fft/gpu/line_list.hpp"

// From a LineList and a LineChoice to the launches of their kernel. None of it needs a GPU.
namespace dtfft::detail {

/// Without effects, each field of a tile has a block of its own. Those run side by side, and share their loads in L2.
int blocks_per_tile(const LineList& list);

/// All groups if they are the same lines of different fields, and otherwise 1.
Index groups_per_launch(const LineList& list);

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
