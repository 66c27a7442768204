#pragma once

#include <initializer_list>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "geometry/axis_fft.hpp"
#include "geometry/formula/program.hpp"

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

/// Runs a Program at each point. Its fields stand one after another along the batch axis of the Stage's input and
/// output. A side without fields has no Views, and a Box with a batch of 1. A Stage has at most one such step.
///
/// Its indices are those of the caller: of the points that are stored, and of the slots of the modes that are kept. The
/// Program also runs in a zero slot. There the fields arrive as zeros, and are ignored when they leave.
struct Pointwise {
  std::shared_ptr<const Program> program;
  Box points{};                   ///< Unless the Program works field by field, its batch is 1.
  std::vector<Operand> arrays{};  ///< Those of the Program, each one View of `points`. Its stride on the batch is 0.
};

/// Multiplies each element by that of `factors`. An engine that calls a library may make this of a Pointwise product.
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

using StageStep = std::variant<AxisFft, Pointwise, Multiply, RealToRealMap>;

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

  /// Those before the Pointwise step, which are all if there is none, and those after it.
  [[nodiscard]] AxisFfts ffts_before() const { return {ffts_.begin(), ffts_.begin() + ffts_before_}; }
  [[nodiscard]] AxisFfts ffts_after() const { return {ffts_.begin() + ffts_before_, ffts_.end()}; }

  /// Null unless it has a Pointwise step.
  [[nodiscard]] const Program* program() const;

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

  /// "dft z, multiply, idft z", or "c2r x, formula 6>3, r2c x" for a Program that makes 3 fields of 6.
  [[nodiscard]] std::string text() const;

 private:
  std::vector<StageStep> steps_;
  AxisFfts ffts_;
  Index ffts_before_ = 0;
};

}  // namespace dtfft::detail
