#pragma once

#include <memory>

#include "backends/fft/native_cpu/line_mover.hpp"
#include "kernels/fft/cpu/tile_transform.hpp"
#include "kernels/shared_tables.hpp"

namespace dtfft::detail::cpu {

/// Takes the steps of a Stage on one tile: a transform, or a transform, a product and a transform back. They may be
/// Transform::none. A **slot** has room for the tile before and after.
class TileSteps {
 public:
  TileSteps(const Stage& stage, const TileKernels& kernels, const InstructionSet& set, SharedTables& tables);

  /// `spare` has spare_bytes(). `factors` loads the multiplier of these `lines`, if there is one.
  void run(std::byte* slot, std::byte* spare, const LineMover& factors, LineRange lines, Lookahead& ahead) const {
    first_->run(slot, spare + factor_bytes_, ahead);
    if (multiplies()) {
      multiply_and_go_back(slot, spare, factors, lines, ahead);
    }
  }

  [[nodiscard]] TileLines input(std::byte* slot) const { return first_->input(slot); }
  [[nodiscard]] TileLines output(std::byte* slot) const {
    return multiplies() ? back_->output(slot + first_->tile_bytes()) : first_->output(slot);
  }

  [[nodiscard]] bool multiplies() const { return back_ != nullptr; }

  /// Whether a slot holds little more than its lines.
  [[nodiscard]] bool works_in_place() const { return !multiplies() && first_->works_in_place(); }

  [[nodiscard]] Index slot_bytes() const { return slot_bytes_; }
  [[nodiscard]] Index spare_bytes() const { return spare_bytes_; }

  /// The elements that its kernels go through, and so can prefetch for.
  [[nodiscard]] Index work() const { return work_; }

 private:
  void multiply_and_go_back(std::byte* slot, std::byte* spare, const LineMover& factors, LineRange lines,
                            Lookahead& ahead) const;

  TileKernels kernels_;
  std::shared_ptr<const TileTransform> first_;
  std::shared_ptr<const TileTransform> factors_;  ///< It only holds them, at the start of the spare memory.
  std::shared_ptr<const TileTransform> back_;
  Product product_{};
  Index slot_bytes_;
  Index factor_bytes_ = 0;
  Index spare_bytes_;
  Index work_;
};

/// The work of loading or storing one tile of an Operand's lines along an axis.
inline Index moving_work(const Operand& operand, int axis) {
  return operand.box.count[axis] / (operand.element.complex ? 1 : 2);
}

}  // namespace dtfft::detail::cpu
