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

/// Where the elements of a formula's argument lie on this rank, in an Area. A table has a stride of 0 on its other
/// axes.
View declared_view(const Problem& problem, const Spaces& spaces, const Declaration& declared, int area);

/// The inputs and outputs of a Task as a Schedule sees them, for one part of a batch.
class CallerArrays {
 public:
  /// `problem` has the batch of one of `parts` parts. Gives the empty `schedule` the caller's arrays.
  CallerArrays(const Problem& problem, const Spaces& spaces, const Task& task, Index parts, Schedule& schedule);

  /// One View for the batch, or one for each field.
  [[nodiscard]] const Views& views_of(int parameter) const { return views_[parameter]; }

  // The same for a Task that is no formula.
  [[nodiscard]] const Views& input() const { return views_.front(); }
  [[nodiscard]] const Views& output() const { return views_.back(); }

  /// What the operation may use for other things before it has written, or after it has read it.
  [[nodiscard]] SpareMemory spare_memory() const;

  /// Lets Stages spoil the gaps between the output's lines, if those only make room for a spectrum in place.
  void lend_padding(Schedule& schedule) const;

  /// The part of an output that an operation may use for other things, with the padding of an in-place plan.
  [[nodiscard]] ByteRange spare_with_padding(const View& output) const;

 private:
  [[nodiscard]] bool output_gaps_are_padding() const;

  const Problem& problem_;
  Task task_;
  std::vector<Views> views_;  ///< By Parameter.
  Index output_bytes_;
};

}  // namespace dtfft::detail
