#pragma once

#include <optional>
#include <span>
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

/// The memory in which kernels find what their arguments have no room for.
class LaunchTables {
 public:
  virtual ~LaunchTables() = default;

  /// Returns where a kernel finds a copy of these entries.
  virtual const long long* hold_entries(std::span<const long long> entries) = 0;

  /// Returns where a kernel finds the addresses that these Areas have in its run.
  virtual void* const* hold_addresses(const std::vector<int>& areas) = 0;
};

/// The arguments of a launch, laid out as LineArguments is.
class LineLaunch {
 public:
  /// `downwards` takes the last tile first.
  LineLaunch(const LineList& list, const LineGroup& group, const LineChoice& choice, const void* twiddles,
             bool downwards, LaunchTables& tables);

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
    std::size_t argument;  ///< Where its address stands.
  };

  template <class Value>
  void append(const Value& value);
  void append_segments(const LineList& list, const LineSide& side, std::span<const View> segments);
  void append_table(const LineList& list, const LineSide& side, const Box& points, const Views& blocks,
                    LaunchTables& tables);

  Index blocks_;
  std::optional<ProgramLaunch> program_;
  std::vector<Origin> origins_;
  std::vector<std::byte> arguments_;
};

}  // namespace dtfft::detail
