#pragma once

#include <dtfft/options.hpp>
#include <memory>
#include <string>
#include <vector>

#include "geometry/box.hpp"

namespace dtfft::detail {

/// One Box per rank. A rank that owns nothing has Box{}.
using Boxes = std::vector<Box>;

/// A rank's pencil along `axis`: the lower of the other axes is split over P, and the higher over Q.
Box pencil(int axis, const Point& extents, Grid grid, int rank);

/// Which rank owns which Box. Pencils are calculated when asked for, so that they cost nothing on a million ranks.
class Decomposition {
 public:
  static Decomposition pencils(int axis, const Point& extents, Grid grid);
  explicit Decomposition(Boxes boxes);

  [[nodiscard]] int ranks() const;

  /// Box{} for a rank that owns nothing.
  [[nodiscard]] Box operator[](int rank) const;

  /// The ranks that own part of `box`, ascending.
  [[nodiscard]] std::vector<int> owners_of(const Box& box) const;

  /// Whether every rank that owns anything holds the whole of an axis.
  [[nodiscard]] bool holds_whole(int axis, Index extent) const;

  /// With another extent on an axis that the ranks hold whole.
  [[nodiscard]] Decomposition resized(int axis, Index extent) const;

  /// All ranks' Boxes as they lie in memory, for a hash.
  [[nodiscard]] std::string bytes() const;

  /// Whether each rank has the same Box in both.
  friend bool operator==(const Decomposition& a, const Decomposition& b);

 private:
  /// How one side of the process grid cuts an axis. Ranks beyond `parts` own nothing. With one part, `axis` is 0.
  struct Cut {
    int axis = 0;
    int parts = 1;

    friend bool operator==(const Cut&, const Cut&) = default;
  };

  struct Regular {
    Point extents;
    Grid grid;
    std::array<Cut, 2> cuts;  ///< By P and by Q.

    friend bool operator==(const Regular&, const Regular&) = default;
  };

  explicit Decomposition(const Regular& regular) : regular_(regular) {}

  Regular regular_{};
  std::shared_ptr<const Boxes> listed_;  ///< If set, it counts instead.
};

}  // namespace dtfft::detail
