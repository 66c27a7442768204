#pragma once

#include <dtfft/any_plan.hpp>
#include <dtfft/formula.hpp>
#include <variant>

#include "geometry/overlap.hpp"
#include "plans/run/bound_schedule.hpp"
#include "plans/schedule/route/spaces.hpp"

namespace dtfft::detail {

/// What a caller passes to an operation, or to a formula.
using CallArguments = std::variant<Arguments, FormulaArguments>;

/// Checks a caller's buffers, and stands in for those that a GPU cannot address.
class CallerBuffers {
 public:
  CallerBuffers() { reserve_for(Operation::forward()); }

  /// So that accept() need not allocate.
  void reserve_for(const Task& task);

  /// The buffers for a BoundSchedule to run on, until the next call. Throws for arguments that are wrong on this rank.
  /// Does not communicate.
  Buffers accept(const Problem& problem, const Spaces& spaces, const Task& task, const CallArguments& arguments);

  /// Throws if an array of the latest call lies in the workspace that the caller has lent.
  void check_outside(std::span<const std::byte> workspace) const;

  /// Hands the results to the caller, if they went to stand-ins.
  void deliver(Stream stream);

  /// One array of a call.
  struct Argument {
    const char* role;
    Index field = -1;  ///< Negative for a whole batch, and for the multiplier.
    Parameter::Role kind;
    Space space;
    std::byte* data = nullptr;
    Index given;  ///< Elements; negative if the caller did not say.
    PlacedView cells;
    bool interleaves = false;  ///< Whether the gaps between the cells may belong to other arrays.
    ByteRange bytes{};         ///< From `data` on. Empty if the operation does not touch it on this rank.
    const Declaration* declared = nullptr;
  };

 private:
  struct StandIn {
    Memory memory;
    Index bytes = 0;
    std::span<std::byte> delivery;
  };

  void list(const Problem& problem, const Spaces& spaces, const Task& task, const Arguments& arguments);
  void list(const Problem& problem, const Spaces& spaces, const Task& task, FormulaArguments arguments);
  void check_in_place(const Problem& problem, const Spaces& spaces, const Task& task) const;
  void check_apart(const Problem& problem, const Task& task);
  std::byte* stand_in_for(std::size_t index, Stream stream);

  std::vector<Argument> arguments_;  ///< In the order of the Buffers, as are the next two.
  std::vector<std::byte*> buffers_;
  std::vector<StandIn> stand_ins_;
  std::vector<double> numbers_;  ///< Those that a formula only reads, which the caller need not keep.
  std::vector<Footprint> footprints_;
};

}  // namespace dtfft::detail
