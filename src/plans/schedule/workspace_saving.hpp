#pragma once

#include <optional>

#include "plans/schedule/exchange/chunking.hpp"

namespace dtfft::detail {

/// How much time a Schedule gives up to save workspace. It is the same on all ranks.
struct WorkspaceSaving {
  Overlap overlap = Overlap::both_sides;
  Index parts = 1;  ///< Of the batch, which run one after another. It divides the number of fields.
  int rounds = 1;   ///< Above 1, a part stays in the caller's output between its Stages. It is one field, or all.

  /// Whether each round brings its Slice back to where it came from, if the route allows that.
  bool returns = false;

  // What rounds keep in the workspace beyond what they must. Each rank decides that for itself.
  Index spare_bytes = 0;          ///< For tiles that would otherwise have to move.
  bool keeps_last_round = false;  ///< The blocks of the last exchange stay where they arrive.

  // For a formula.
  std::optional<int> slices{};  ///< In which its fields pass through Stages that follow each other on a rank.
  bool separately = false;      ///< Whether its transforms go one at a time.
};

}  // namespace dtfft::detail
