#pragma once

#include <dtfft/options.hpp>
#include <string>
#include <utility>
#include <vector>

#include "geometry/axis_fft.hpp"
#include "geometry/layouts.hpp"
#include "plans/problem/plan_boxes.hpp"
#include "plans/problem/task.hpp"

namespace dtfft::detail {

constexpr int space_count = 8;
constexpr std::array<Space, space_count> all_spaces{
    Space::physical, Space::spectral,          Space::x_pencil,          Space::y_pencil,
    Space::z_pencil, Space::physical_x_pencil, Space::physical_y_pencil, Space::physical_z_pencil};

/// The axis of a pencil space; negative for the others.
constexpr int pencil_axis(Space space) { return (static_cast<int>(space) - static_cast<int>(Space::x_pencil)) % 3; }
constexpr Space pencil_space(int axis) { return static_cast<Space>(axis + static_cast<int>(Space::x_pencil)); }

/// Whether a space has the elements and the extents of physical space.
constexpr bool is_physical(Space space) { return space == Space::physical || space >= Space::physical_x_pencil; }

/// What the caller asked for, checked, and the same on all ranks but for `options.layouts`.
struct Problem {
  /// Checks all that one rank can check alone.
  Problem(Dims sizes, Kind plan_kind, Precision plan_precision, const Options& given, int rank_count, int rank);

  Dims dims;
  Kind kind;
  Precision precision;
  Options options;  ///< Every field is set.
  int ranks;
  AxisFfts ffts;  ///< The forward transform, by ascending axis. An axis that it leaves as it is has none.

  /// Per space, every rank's Box if the caller gave Layouts.
  std::array<Boxes, space_count> caller_boxes;

  /// Each named part as text: what ranks must agree on.
  std::vector<std::pair<std::string, std::string>> fields;

  /// The same problem for another number of fields.
  [[nodiscard]] Problem with_batch(Index batch) const;

  /// What a space takes over from the plan that this one is `like`. Null if nothing.
  [[nodiscard]] const SpaceBoxes* inherited(Space space) const;

  [[nodiscard]] Point extents(Space space) const;
  [[nodiscard]] Element element(Space space) const;
  [[nodiscard]] Element multiplier_element() const;

  /// A rank's share of the field with all its modes.
  [[nodiscard]] Index bytes_per_rank() const {
    return product(extents(Space::x_pencil)) / ranks * element(Space::x_pencil).bytes();
  }

  [[nodiscard]] Ghosts ghosts(Space space) const;
  [[nodiscard]] bool on_gpu() const { return options.device == Device::cuda; }

  /// Whether data is rounded to floats where it changes ranks.
  [[nodiscard]] bool narrows() const { return options.wire == Wire::single && precision == Precision::float64; }

  /// What `normalize` makes an operation multiply by.
  [[nodiscard]] double scale(Operation::Type type) const;

  /// Throws unless this Problem can do it.
  void check(const Task& task) const;

  /// "512x512x512 c2c double on 4 ranks (cpu)".
  [[nodiscard]] std::string text() const;
};

/// The process grids that fit the rank count, slabs first.
std::vector<Grid> possible_grids(const Problem& problem);

}  // namespace dtfft::detail
