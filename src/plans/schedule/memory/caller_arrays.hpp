#pragma once

#include "geometry/schedule.hpp"
#include "plans/schedule/memory/placement.hpp"
#include "plans/schedule/route/spaces.hpp"

namespace dtfft::detail {

/// Whether the caller's Layout of a space has such gaps that the elements of another field could lie in them.
bool may_interleave(const Problem& problem, Space space);

/// Whether each field's output can lie on no input but its own, so that the fields may be done one after another. It is
/// the same on all ranks.
bool fields_are_independent(const Problem& problem, const Task& task);

/// The caller's input and output as a Schedule sees them, for one part of a batch.
class CallerArrays {
 public:
  /// `problem` has the batch of one of `parts` parts. Gives the empty `schedule` the caller's Areas.
  CallerArrays(const Problem& problem, const Spaces& spaces, const Task& task, Index parts, Schedule& schedule);

  // One View for the batch, or one for each field.
  Views input;
  Views output;

  [[nodiscard]] bool are_split() const { return output.size() > 1; }

  /// What the operation may use for other things before it has written, or after it has read it.
  [[nodiscard]] SpareMemory spare_memory() const;

  /// Whether the gaps between the output's lines are only those that make room for a spectrum in place.
  [[nodiscard]] bool output_gaps_are_padding() const;

  /// The part of the output that an operation may use for other things, with the padding of an in-place plan.
  [[nodiscard]] ByteRange spare_output_with_padding() const;

 private:
  const Problem& problem_;
  Operation operation_;
  Index output_bytes_;
};

}  // namespace dtfft::detail
