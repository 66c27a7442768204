#pragma once

#include <dtfft/options.hpp>

namespace dtfft::detail {

/// What the ranks of a plan decide together. Only `fusion` may stay `auto`, where no engine tells its values apart.
struct Choices {
  Grid grid{1, 1};
  Backend backend = Backend::automatic;
  int chunks = 1;
  Fusion fusion = Fusion::automatic;
  bool graph = false;

  /// Whether the blocks take the order of the caller's Layouts, and stay in an Inbox if they can. Grids are ranked
  /// without this, since the default layouts follow from the grid and must not change between releases.
  bool follows_layouts = true;

  /// Whether a GPU's Stages are those of release 2: they get no more chunks than a CPU's, need a Copy for many blocks,
  /// have no clusters, and have no large primes. Grids of few peers are ranked so, for the same reason.
  bool is_as_in_release_2 = false;

  friend bool operator==(const Choices&, const Choices&) = default;
};

}  // namespace dtfft::detail
