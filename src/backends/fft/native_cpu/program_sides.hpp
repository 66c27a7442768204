#pragma once

#include <optional>

#include "geometry/stage.hpp"

// What surrounds the Pointwise step of a Stage.
namespace dtfft::detail::cpu {

/// The transforms before the step, as a Stage of their own. Its output has no Views.
Stage before_program(const Stage& stage);

/// Those after it. Its input has no Views.
Stage after_program(const Stage& stage);

/// The transform along `axis` next to the step, in the direction that leads to the step.
std::optional<AxisFft> fft_to_program(const Stage& stage, int axis);

/// One field of a Stage's input or output, with the batch of the step's points.
Operand field_of(const Operand& fields, int field, const Pointwise& step);

/// An array of the step that has an element of its own for each point, with a batch of 1. The others are small, and so
/// have no say in how the points are taken.
std::optional<Operand> large_array(const Pointwise& step);

}  // namespace dtfft::detail::cpu
