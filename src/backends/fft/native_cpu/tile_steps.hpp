#pragma once

#include <memory>

#include "backends/fft/native_cpu/line_mover.hpp"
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

/// Takes the transform of a Stage on one tile. It may be Transform::none. A **slot** has room for the tile.
class TileSteps {
 public:
  TileSteps(const Stage& stage, const TileKernels& kernels, const InstructionSet& set, SharedTables& tables,
            LineFields fields = {});

  /// `spare` has spare_bytes().
  void run(std::byte* slot, std::byte* spare, Lookahead& ahead) const { transform_->run(slot, spare, ahead); }

  [[nodiscard]] TileLines input(std::byte* slot) const { return transform_->input(slot); }
  [[nodiscard]] TileLines output(std::byte* slot) const { return transform_->output(slot); }

  /// Whether a slot holds little more than its lines.
  [[nodiscard]] bool works_in_place() const { return transform_->works_in_place(); }

  [[nodiscard]] Index slot_bytes() const { return transform_->tile_bytes(); }
  [[nodiscard]] Index spare_bytes() const { return transform_->spare_bytes(); }

  /// The elements that its kernels go through, and so can prefetch for.
  [[nodiscard]] Index work() const { return transform_->work(); }

 private:
  std::shared_ptr<const TileTransform> transform_;
};

/// The work of loading or storing one tile of an Operand's lines along an axis.
inline Index moving_work(const Operand& operand, int axis) {
  return operand.box.count[axis] / (operand.element.complex ? 1 : 2);
}

}  // namespace dtfft::detail::cpu
