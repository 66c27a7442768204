#pragma once

#include <vector>

#include "geometry/schedule.hpp"
#include "kernels/fft/gpu/line_list.hpp"
#include "runtime/gpu/gpu_profile.hpp"

// The native GPU engine makes each axis one line kernel, which kernels/fft/gpu/line_source.hpp describes. Lines that
// are too long for a tile take a cluster of blocks, or are split into two passes. All blocks of data keep x fastest,
// unless the caller's fields interleave. A Stage that keeps its Box and its type works in place.
//
// Up to 16 fields in arrays of their own share a launch, unless they are large or transformed in place.
namespace dtfft::detail {

/// The Stage itself, with a Copy before or after it only if its Views are too irregular for a line kernel.
std::vector<Stage> lower_for_line_kernel(Stage stage, Addressing addressing, Schedule& schedule);

/// The same for a complex transform whose lines are split. With `may_alias`, the caller's input may be its output.
std::vector<Stage> lower_for_split_lines(Stage stage, bool may_alias, Addressing addressing, Schedule& schedule);

/// The same for one whose lines would be split but for clusters. It takes no more workspace than those would.
std::vector<Stage> lower_for_clusters(Stage stage, Addressing addressing, Schedule& schedule);

/// What the line kernel runs for a lowered Stage: one list, or two if its lines are split.
std::vector<LineList> line_passes(const Stage& stage);

/// One Stage for the plane kernel, if these two are complex transforms along x and y, the second works in place on the
/// first one's output, and the model expects a gain.
std::optional<Stage> merged_for_plane_kernel(const Stage& first, const Stage& second, const GpuProfile& gpu);

/// Whether a Stage of this engine is one of those, and not one for the line kernel.
inline bool takes_planes(const Stage& stage) { return stage.ffts().size() == 2 && stage.pointwise() == nullptr; }

/// Whether each line is written where it was read, if the input and the output are one buffer.
bool lines_stay_in_place(const Stage& stage);

}  // namespace dtfft::detail
