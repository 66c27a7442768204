#pragma once

#include <dtfft/options.hpp>
#include <vector>

#include "geometry/view.hpp"

namespace dtfft::detail {

/// A transform of all lines along one axis.
struct AxisFft {
  int axis = 0;
  Transform transform = Transform::dft;
  Direction direction = Direction::forward;
  bool halves = false;  ///< Real to complex, or back.
  Index length = 1;

  // Of the full() modes, the first `low` and the last `high` are kept. Between Stages they lie in `slots` places; if
  // that is one more, the place between them is the zero slot.
  Index low = 1;
  Index high = 0;
  Index slots = 1;

  Index padding = 0;  ///< The last points of a line, which are zero and lie nowhere.

  /// Whether the last of the `low` slots stands for its wavenumber and for the opposite one. No engine sees such a
  /// transform: see plans/schedule/route/split_nyquist.hpp.
  bool splits_nyquist = false;

  [[nodiscard]] Index points() const { return length - padding; }
  [[nodiscard]] Index full() const { return halves ? length / 2 + 1 : length; }
  [[nodiscard]] bool drops() const { return low + high < full(); }
  [[nodiscard]] bool has_zero_slot() const { return slots > low + high; }
  [[nodiscard]] bool forward() const { return direction == Direction::forward; }
  [[nodiscard]] bool is_fourier() const { return transform == Transform::dft; }

  /// Whether all points and all modes lie in memory.
  [[nodiscard]] bool is_whole() const { return padding == 0 && !drops() && !splits_nyquist; }

  /// The part of some input lines that is zero and lies nowhere: the padding, or the modes that were dropped.
  [[nodiscard]] Box zeros_in(const Box& lines) const {
    return forward() ? lines.with(axis, points(), padding) : lines.with(axis, low, full() - low - high);
  }

  /// What it makes of elements `in`.
  [[nodiscard]] Element result(Element in) const { return {in.precision, halves ? forward() : in.complex}; }

  /// The period of the data, extended by its symmetries. Forward and backward together multiply by it.
  [[nodiscard]] Index period() const;

  /// The kind that is computed: backward, the cosine and sine transforms of types 2 and 3 change places.
  [[nodiscard]] Transform applied() const;

  [[nodiscard]] AxisFft reversed() const;
};

using AxisFfts = std::vector<AxisFft>;

/// The axes that `ffts` transform, in order, each once.
std::vector<int> axes_of(const AxisFfts& ffts);

/// Moves Views from the `slots` indices of an axis to its full() ones. The zero slot becomes a zero View.
Views to_all_modes(const Views& views, const AxisFft& fft);

/// Makes the zero slot of an axis a zero View, and leaves the indices as they are.
Views with_zero_slot(const Views& views, const AxisFft& fft);

}  // namespace dtfft::detail
