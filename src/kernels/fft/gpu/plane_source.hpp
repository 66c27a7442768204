#pragma once

#include "kernels/fft/gpu/line_source.hpp"
#include "kernels/fft/gpu/plane_arguments.cuh"
#include "runtime/gpu/gpu_profile.hpp"

// From a Stage that transforms x and y to a plane kernel's source and arguments. None of it needs a GPU.
//
// Complex transforms along x and y can share one launch if ten planes fit L2 and the field does not. The second axis
// follows the first so closely that it finds its plane in L2, and the bits are those of two line kernels. On an H200
// that saves 3 to 6% from 256³ to 512³, by `dtfft_benchmark variants --device cuda --variant fusion=none`.
namespace dtfft::detail {

/// The lines of the first axis, which go from the input to the output, and of the second, which stay in the output.
struct PlaneList {
  /// Nothing unless each axis is one launch, and both take the planes in the same order.
  static std::optional<PlaneList> of(const Stage& stage);

  std::array<LineList, 2> axes;

  [[nodiscard]] Index planes() const { return axes[0].lines() / lines_in_plane(0); }
  [[nodiscard]] Index lines_in_plane(int turn) const { return axes[1 - turn].length; }
};

/// The configurations of both axes, whose blocks have one size. A plane is a whole number of their tiles.
using PlaneChoice = std::array<LineChoice, 2>;

/// "fft:24*16:24x8/2+fft:24*16:24x8/2"
std::string to_text(const PlaneChoice& choice);

int shared_bytes(const PlaneList& list, const PlaneChoice& choice);

/// The structs `first::Spec` and `second::Spec`, which specialise plane.cuh.
std::string plane_specs(const PlaneList& list, const PlaneChoice& choice);

/// The source of a kernel `planes(LineArguments, LineArguments, PlaneOrder)`.
std::string plane_source(const PlaneList& list, const PlaneChoice& choice);

/// All of it but its `counts`.
PlaneOrder plane_order(const PlaneList& list, const PlaneChoice& choice, const GpuProfile& gpu);

/// The blocks to launch.
Index tickets(const PlaneOrder& order);

}  // namespace dtfft::detail
