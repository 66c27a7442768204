#pragma once

#include <initializer_list>
#include <string>
#include <variant>
#include <vector>

#include "geometry/axis_fft.hpp"

namespace dtfft::detail {

/// A Box of elements that a Stage reads or writes, and the Views in which they lie.
struct Operand {
  Box box;
  Element element;
  Views views;
  bool as_floats = false;  ///< The Views hold single precision, whatever the Stage calculates in.

  /// The type in memory.
  [[nodiscard]] Element stored() const { return as_floats ? Element{Precision::float32, element.complex} : element; }

  /// Of the whole Box, in memory.
  [[nodiscard]] Index bytes() const { return box.volume() * stored().bytes(); }
};

/// Multiplies each element by that of `factors`.
struct Multiply {
  Operand factors{};
};

/// A real-to-real transform is a forward complex FFT between two sparse linear maps, `spread` and `collect`. They are
/// linear over complex numbers, so one FFT serves a complex line, or two real ones.
struct RealToRealMap {
  enum class Side { spread, collect };

  Side side;
  AxisFft fft;
  int pair_axis = -1;  ///< Real lines are taken two at a time along this axis, as the parts of one complex line.

  [[nodiscard]] bool spreads() const { return side == Side::spread; }
};

/// A transform, or a pointwise step: one that makes each element from one or two others.
using StageStep = std::variant<AxisFft, Multiply, RealToRealMap>;

/// What a Stage does between reading and writing, in order.
class StageSteps {
 public:
  StageSteps() = default;
  StageSteps(std::initializer_list<StageStep> steps);

  [[nodiscard]] auto begin() const { return steps_.begin(); }
  [[nodiscard]] auto end() const { return steps_.end(); }
  [[nodiscard]] bool empty() const { return steps_.empty(); }

  void append(StageStep step);
  void remove_last();

  /// The transforms among them.
  [[nodiscard]] const AxisFfts& ffts() const { return ffts_; }

  /// The first step of a type, or null.
  template <class Type>
  [[nodiscard]] const Type* find() const {
    for (const StageStep& step : steps_) {
      if (const Type* const found = std::get_if<Type>(&step)) {
        return found;
      }
    }
    return nullptr;
  }

  /// Whether a step needs all of an axis at once. The work may be cut along any other axis.
  [[nodiscard]] bool needs_whole(int axis) const;

  /// "dft z, multiply, idft z".
  [[nodiscard]] std::string text() const;

 private:
  std::vector<StageStep> steps_;
  AxisFfts ffts_;
};

}  // namespace dtfft::detail
