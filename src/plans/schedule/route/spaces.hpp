#pragma once

#include <optional>
#include <string>
#include <vector>

#include "plans/problem/problem.hpp"
#include "plans/schedule/route/global_stage.hpp"

namespace dtfft::detail {

/// Where the data of a Problem lies, given a process grid. No engine has a say in it.
class Spaces {
 public:
  Spaces(const Problem& problem, Grid grid, int rank);

  [[nodiscard]] const Layout& layout(Space space) const { return layouts_[static_cast<int>(space)]; }

  /// Why a Layout of the caller's is too small for this rank's data in place, or an empty text. If there is a reason,
  /// layout() has the size that is needed, and the plan must not run.
  [[nodiscard]] std::string why_too_small() const;

  /// The data at rest in a space.
  [[nodiscard]] GlobalStage at(Space space) const;

  /// The memory order of a space on this rank. It is the same on all ranks unless it is the caller's or inherited.
  [[nodiscard]] Order order(Space space) const;

  /// That of physical or spectral space, if the caller chose it. It is the same on all ranks.
  [[nodiscard]] std::optional<int> callers_fastest_axis(Space space) const;

  /// What another plan needs to be `like` this one.
  [[nodiscard]] PlanBoxes boxes() const;

  /// The decompositions that the forward transform visits, with as few exchanges as the Boxes allow.
  [[nodiscard]] const GlobalStages& route() const { return route_; }

 private:
  [[nodiscard]] Space spectral_model() const;
  [[nodiscard]] std::optional<GlobalStage> pinned_spectrum() const;
  [[nodiscard]] GlobalStage next_stop(const AxisFfts& pending, const Point& extents,
                                      const std::optional<GlobalStage>& goal) const;
  [[nodiscard]] std::optional<GlobalStage> chosen_boxes(Space space) const;
  [[nodiscard]] GlobalStage pencils_after_route(int axis, const Point& extents,
                                                const std::optional<GlobalStage>& goal) const;
  [[nodiscard]] Order spectral_order() const;
  [[nodiscard]] Layout default_layout(Space space) const;
  [[nodiscard]] bool can_transform(const GlobalStage& stop, const AxisFft& fft) const;
  void find_route();
  void equalize_sizes();

  const Problem& problem_;
  Grid grid_;
  int rank_;
  GlobalStages route_;
  std::array<Layout, space_count> layouts_;
};

}  // namespace dtfft::detail
