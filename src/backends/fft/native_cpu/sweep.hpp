#pragma once

#include <optional>

#include "backends/fft/native_cpu/sweep_layout.hpp"
#include "backends/fft/native_cpu/tiled_plane.hpp"

namespace dtfft::detail::cpu {

struct SweepShare {
  Index part = 0;
  Index parts = 1;
  Box next_box{};  ///< If that of the next call is known, its first lines are prefetched.
};

/// Runs a Stage along one axis, tile by tile: it loads a tile, transforms it, and stores it. The tiles go in
/// groups, and the next group is prefetched meanwhile.
class Sweep {
 public:
  Sweep(const Stage& stage, const SweepStyle& style, const InstructionSet& set, SharedTables& tables);

  /// For each thread.
  [[nodiscard]] Index scratch_bytes() const { return scratch_.bytes; }

  /// Makes this Sweep hand each plane to the `next` as a TiledPlane, if they allow it. Returns its bytes if so.
  std::optional<Index> hand_tiles_to(Sweep& next);

  /// How many groups of tiles the lines in `box` make.
  [[nodiscard]] Index groups(const Box& box) const;

  /// Runs a share of them.
  void run(const Box& box, const AreaAddresses& addresses, std::byte* scratch, const SweepShare& share = {}) const;

 private:
  struct Movers;

  [[nodiscard]] Box lines_in(const Bundle& bundle, const Box& box) const;
  [[nodiscard]] std::optional<LineMover> input_in(const Box& box, const AreaAddresses& addresses) const;
  [[nodiscard]] Lookahead plan_prefetches(const Movers& movers, LineRange now, LineRange next,
                                          std::span<PrefetchRows> room) const;
  void run_group(const Movers& movers, LineRange group, std::byte* scratch, Lookahead& ahead) const;

  int axis_;
  LineAxes across_;
  double scale_;
  const HostLoops& copies_;
  TileKernels kernels_;
  SweepStyle style_;
  std::vector<Bundle> bundles_;
  std::shared_ptr<const TileTransform> transform_;
  TileGrouping grouping_;
  SweepScratch scratch_;
  Index tile_work_;
  std::shared_ptr<const TiledPlane> takes_;  ///< Instead of the input's Views.
  std::shared_ptr<const TiledPlane> gives_;
};

}  // namespace dtfft::detail::cpu
