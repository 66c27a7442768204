#pragma once

#include <memory>

#include "geometry/stage_steps.hpp"
#include "kernels/fft/cpu/tile_transform.hpp"
#include "kernels/shared_tables.hpp"

namespace dtfft::detail::cpu {

/// The transform that leaves the lines along an axis of `box` as they are.
inline AxisFft no_fft(const Box& box, int axis) {
  return {.axis = axis, .transform = Transform::none, .length = box.count[axis]};
}

/// The one that all Stages of a Schedule use for these lines.
std::shared_ptr<const TileTransform> shared_transform(const AxisFft& fft, Element input, const TileKernels& kernels,
                                                      const InstructionSet& set, SharedTables& tables,
                                                      LineFields fields = {});

/// The work of loading or storing one tile of an Operand's lines along an axis.
inline Index moving_work(const Operand& operand, int axis) {
  return operand.box.count[axis] / (operand.element.complex ? 1 : 2);
}

}  // namespace dtfft::detail::cpu
