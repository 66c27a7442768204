#pragma once

#include <any>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "geometry/axis_fft.hpp"

namespace dtfft::detail {

class FftEngine;

/// A Box of elements that a Stage reads or writes, and the Views in which they lie.
struct Operand {
  Box box;
  Element element;
  Views views;
  bool as_floats = false;  ///< The Views hold single precision, whatever the Stage calculates in.

  /// The type in memory.
  [[nodiscard]] Element stored() const { return as_floats ? Element{Precision::float32, element.complex} : element; }
  [[nodiscard]] Index bytes() const { return box.volume() * element.bytes(); }
};

/// Moves what the input's Views and the output's have in common.
struct CopyWork {
  Write write = Write::assign;
};

/// Multiplies each element by that of the multiplier.
struct PointwiseWork {
  Operand multiplier;
};

/// Transforms lines. The Boxes hold all points and modes of the transformed axes: what the input's Views leave out is
/// zero, and what the output's leave out is dropped.
struct TransformWork {
  AxisFfts ffts;
  std::optional<Operand> multiplier{};  ///< It is applied after the forward transforms, and before the backward ones.

  // An engine that splits a transform says here what each Stage does, and what other memory it uses.
  std::any engine_work{};
  Views temporaries{};
};

/// Local work: gather the input, work on it, scale, and scatter the output.
struct Stage {
  std::string name;
  Operand input;
  Operand output;
  std::variant<CopyWork, PointwiseWork, TransformWork> work{};
  double scale = 1;
  const FftEngine* engine = nullptr;

  [[nodiscard]] bool is_copy() const { return std::holds_alternative<CopyWork>(work); }

  /// Empty unless it transforms.
  [[nodiscard]] const AxisFfts& ffts() const;

  /// Null unless it multiplies.
  [[nodiscard]] const Operand* multiplier() const;
};

/// A Stage that only copies.
Stage copy_stage(std::string name, const Box& box, Element element, Views from, Views to);

/// The Copies of a Stage that only copies. Those that read one sender's message stand together.
struct StageCopies {
  std::vector<Copy> copies;
  std::vector<int> senders;  ///< Per Copy; -1 for what no message brings.

  /// The first of a sender's Copies, and how many there are.
  [[nodiscard]] std::pair<int, int> from(int sender) const;
};

StageCopies copies_of(const Stage& stage);

}  // namespace dtfft::detail
