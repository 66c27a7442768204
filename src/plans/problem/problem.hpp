#pragma once

#include <array>
#include <dtfft/options.hpp>
#include <optional>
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

/// An in-place plan gives the spaces of a family the same bytes.
enum class SpaceFamily { transform, pencils, physical_pencils };

struct SpaceTraits {
  SpaceFamily family;
  bool is_physical;  ///< Whether it has the elements and the extents of physical space.
  int pencil_axis;   ///< -1 if it is no pencil.
  Space twin;        ///< The pencil along the same axis in the other family, or else the space itself.
};

constexpr std::array<SpaceTraits, space_count> space_traits{{
    {SpaceFamily::transform, true, -1, Space::physical},
    {SpaceFamily::transform, false, -1, Space::spectral},
    {SpaceFamily::pencils, false, 0, Space::physical_x_pencil},
    {SpaceFamily::pencils, false, 1, Space::physical_y_pencil},
    {SpaceFamily::pencils, false, 2, Space::physical_z_pencil},
    {SpaceFamily::physical_pencils, true, 0, Space::x_pencil},
    {SpaceFamily::physical_pencils, true, 1, Space::y_pencil},
    {SpaceFamily::physical_pencils, true, 2, Space::z_pencil},
}};

constexpr const SpaceTraits& traits_of(Space space) { return space_traits[static_cast<int>(space)]; }
constexpr SpaceFamily family_of(Space space) { return traits_of(space).family; }
constexpr bool is_physical(Space space) { return traits_of(space).is_physical; }
constexpr int pencil_axis(Space space) { return traits_of(space).pencil_axis; }

/// What the caller asked for, checked, and the same on all ranks but for `options.layouts`.
struct Problem {
  /// Checks all that one rank can check alone.
  Problem(Dims sizes, Kind plan_kind, Precision plan_precision, const Options& given, int rank_count, int rank);

  Dims dims;
  Kind kind;
  Precision precision;
  Options options;        ///< Every field is set.
  std::string variables;  ///< Those of the environment that set some of them, as variables_in_use() lists them.
  int ranks;
  AxisFfts ffts;  ///< The forward transform, by ascending axis. An axis that it leaves as it is has none.

  /// Per space, every rank's Box if the caller gave Layouts.
  std::array<Boxes, space_count> caller_boxes;

  /// Likewise, the fastest axis of the largest of those Layouts.
  std::array<std::optional<FastestAxis>, space_count> caller_axes;

  /// Likewise, the order of its axes.
  std::array<std::optional<Order>, space_count> caller_orders;

  /// Each named part as text: what ranks must agree on.
  std::vector<std::pair<std::string, std::string>> fields;

  /// Takes note of the Layouts that all ranks gave for a space.
  void note_layouts(Space space, const std::vector<Layout>& layouts);

  /// Whether the caller's Layouts of a space have room for the fields of the batch to interleave element by element.
  [[nodiscard]] bool has_room_to_interleave(Space space) const;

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

  /// Whether all default Layouts have the natural order.
  [[nodiscard]] bool keeps_x_fastest() const { return options.order == MemoryOrder::x_fastest; }

  /// Whether data is rounded to floats where it changes ranks.
  [[nodiscard]] bool narrows() const { return options.wire == Wire::single && precision == Precision::float64; }

  /// What `normalize` makes an operation multiply by.
  [[nodiscard]] double scale(Operation::Type type) const;

  [[nodiscard]] FormulaSetting formula_setting() const;

  /// Throws unless this Problem can do it.
  void check(const Task& task) const;

  /// "512x512x512 c2c double on 4 ranks (cpu)".
  [[nodiscard]] std::string text() const;
};

/// The process grids that fit the rank count, slabs first.
std::vector<Grid> possible_grids(const Problem& problem);

}  // namespace dtfft::detail
