#pragma once

#include "geometry/axis_fft.hpp"
#include "kernels/fft/cpu/core_fft.hpp"

namespace dtfft::detail::cpu {

/// Whether its lines are transformed one by one, with the kernels for a single lane.
bool has_long_lines(const AxisFft& fft);

/// A line may hold that of several fields. On each side their points alternate, or else one field follows the other.
struct LineFields {
  int count = 1;
  bool alternate_in_input = false;
  bool alternate_in_output = false;
};

/// An AxisFft on the lines of one tile: the core between its LineRules. With Transform::none it only holds the lines.
class TileTransform {
 public:
  TileTransform(const AxisFft& fft, Element input, const TileKernels& kernels, const InstructionSet& set,
                LineFields fields = {});

  /// `spare` has spare_bytes(). Threads may call it at once.
  void run(std::byte* tile, std::byte* spare, Lookahead& ahead) const;

  [[nodiscard]] TileLines input(std::byte* tile) const { return {tile + line_offset_, all_fields_.input}; }
  [[nodiscard]] TileLines output(std::byte* tile) const { return {tile + line_offset_, all_fields_.output}; }

  [[nodiscard]] const CorePlaces& places() const { return all_fields_; }

  /// The bytes from the start of a tile to where the places of its lines count from.
  [[nodiscard]] Index line_offset() const { return line_offset_; }

  /// Whether a tile holds little more than its lines.
  [[nodiscard]] bool works_in_place() const { return line_offset_ == 0; }

  [[nodiscard]] Index tile_bytes() const { return fields_ * tile_bytes_; }
  [[nodiscard]] Index spare_bytes() const { return core_ ? core_->spare_bytes() : 0; }
  [[nodiscard]] Index work() const { return fields_ * work_; }
  [[nodiscard]] Index table_bytes() const { return tables_.bytes(); }

 private:
  void lay_out_one_field(const AxisFft& fft, Element input, const TileKernels& kernels, const InstructionSet& set);
  [[nodiscard]] Places places_of_all_fields(Places one, Index elements, Element element, bool alternate);
  void run_one_field(std::byte* tile, std::byte* spare, Lookahead& ahead) const;
  void add_rules(const AxisFft& fft, const TileKernels& kernels);

  int fields_;
  Tables tables_;
  std::unique_ptr<CoreFft> core_;
  RuleKernels rules_{};  ///< Either is null if the core reads or writes the line itself.
  RuleCall call_{};
  CorePlaces core_places_{};
  CorePlaces line_{};
  CorePlaces all_fields_{};
  Index line_offset_ = 0;  ///< Bytes. With 0, the line lies where the core does.
  Index tile_bytes_ = 0;   ///< For one field, as is the work.
  Index work_ = 0;
};

}  // namespace dtfft::detail::cpu
