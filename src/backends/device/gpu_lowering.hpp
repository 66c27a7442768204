#pragma once

#include <string>
#include <vector>

#include "geometry/schedule.hpp"

// Copies around a Stage whose Views are more than its code can reach.
namespace dtfft::detail {

/// Makes `view` a Stage's input. Returns the Copy that fills it, with zeros for the points or modes that the old Views
/// lack. That Copy takes over the scale of a Stage that is known to be linear.
Stage unpack_into(Stage& stage, const View& view);

/// Makes `view` a Stage's output. Returns the Copy from there to the old Views, which is named after `name`.
Stage pack_from(Stage& stage, const View& view, const std::string& name);

/// The Stage itself, with Copies around it if it has more Views than the point kernel takes.
std::vector<Stage> lower_pointwise(Stage stage, Schedule& schedule);

}  // namespace dtfft::detail
