#pragma once

#include <optional>
#include <string>
#include <vector>

#include "geometry/stage.hpp"
#include "kernels/pointwise/placed_program.hpp"
#include "kernels/pointwise/program_arguments.cuh"

// From a Stage with a Pointwise step alone to the point kernel's source and arguments. None of it needs a GPU.
namespace dtfft::detail {

constexpr int point_threads = 256;

/// Points that one launch takes: a Box that no View's end divides. The Stage's fields are arrays like the others here.
struct PointList {
  /// The lists of a Stage, or nothing if its Views cut it into more than most_point_lists.
  static std::optional<std::vector<PointList>> of(const Stage& stage);

  Box box;
  PlacedProgram placed;

  /// The struct that specialises points.cuh.
  [[nodiscard]] std::string spec() const;

  /// The source of a kernel `points(Points, ProgramArguments)`.
  [[nodiscard]] std::string source() const;

  [[nodiscard]] Points points() const;
  [[nodiscard]] Index blocks() const;
  [[nodiscard]] int shared_bytes() const;
};

/// With more launches, a Copy is faster.
constexpr std::size_t most_point_lists = 64;

}  // namespace dtfft::detail
