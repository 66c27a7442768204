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

Element element_of(const Problem& problem, Parameter parameter);

/// The inputs and outputs of a Task as a Schedule sees them, for one part of a batch.
class CallerArrays {
 public:
  /// `problem` has the batch of one of `parts` parts. Gives the empty `schedule` the caller's arrays.
  CallerArrays(const Problem& problem, const Spaces& spaces, const Task& task, Index parts, Schedule& schedule);

  // One View for the batch, or one for each field. There is none if the Task has no such Parameter.
  [[nodiscard]] const Views& input() const { return views_of(Parameter::Role::input); }
  [[nodiscard]] const Views& output() const { return views_of(Parameter::Role::output); }
  [[nodiscard]] const Views& multiplier() const { return views_of(Parameter::Role::multiplier); }

  [[nodiscard]] bool are_split() const { return output().size() > 1; }

  /// What the operation may use for other things before it has written, or after it has read it.
  [[nodiscard]] SpareMemory spare_memory() const;

  /// Lets Stages spoil the gaps between the output's lines, if those only make room for a spectrum in place.
  void lend_padding(Schedule& schedule) const;

  /// The part of the output that an operation may use for other things, with the padding of an in-place plan.
  [[nodiscard]] ByteRange spare_output_with_padding() const;

 private:
  [[nodiscard]] const Views& views_of(Parameter::Role role) const;
  [[nodiscard]] bool output_gaps_are_padding() const;

  const Problem& problem_;
  Task task_;
  std::vector<Views> views_;  ///< By Parameter.
  Index output_bytes_;
};

}  // namespace dtfft::detail
