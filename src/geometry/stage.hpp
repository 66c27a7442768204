#pragma once

#include <string>
#include <utility>
#include <vector>

#include "geometry/stage_steps.hpp"

namespace dtfft::detail {

/// Local work: gather the input, take the steps, scale, and scatter the output. Without steps, it copies what the
/// input's Views and the output's have in common.
///
/// The Boxes hold all points and modes of the transformed axes. What the input's Views leave out is zero, and what the
/// output's leave out is dropped.
struct Stage {
  std::string name;
  Operand input;
  Operand output;
  StageSteps steps{};
  double scale = 1;
  Write write = Write::assign;        ///< Only a Stage that copies can add.
  Engine engine = Engine::automatic;  ///< Who runs it, if it transforms. Otherwise the device does.
  Views temporaries{};                ///< Where its engine keeps the data on the way, if that is in an Area.
  AxisFfts zero_slots{};              ///< Earlier transforms with a zero slot, whose lines must stay exactly zero.

  /// If it is a Slice whose output will not stay in a cache until it is read, the bytes that all Slices write.
  Index bytes_of_all_slices = 0;

  [[nodiscard]] bool is_copy() const { return steps.empty(); }
  [[nodiscard]] const AxisFfts& ffts() const { return steps.ffts(); }

  /// Null unless it has such a step.
  [[nodiscard]] const Pointwise* pointwise() const { return steps.find<Pointwise>(); }

  /// Whether it has anything to do on this rank.
  [[nodiscard]] bool has_work() const;

  /// The factors of its Multiply step, or null.
  [[nodiscard]] const Operand* multiplier() const;

  /// The input, the output, and then those of its steps.
  [[nodiscard]] std::vector<const Operand*> operands() const;
};

/// A Stage that only copies.
Stage copy_stage(std::string name, const Box& box, Element element, Views from, Views to);

/// The same Stage with a Multiply in place of a Pointwise product.
Stage with_multiply(Stage stage);

/// The Copies of a Stage that only copies. Those that read one sender's message stand together.
struct StageCopies {
  std::vector<Copy> copies;
  std::vector<int> senders;  ///< Per Copy; -1 for what no message brings.

  /// The first of a sender's Copies, and how many there are.
  [[nodiscard]] std::pair<int, int> from(int sender) const;
};

StageCopies copies_of(const Stage& stage);

}  // namespace dtfft::detail
