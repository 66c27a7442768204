#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "geometry/formula/program.hpp"
#include "geometry/view.hpp"

namespace dtfft::detail {

/// A Program with the arrays of one rank, as a GPU's kernel sees it.
struct PlacedProgram {
  std::shared_ptr<const Program> program;
  Precision precision = Precision::float64;
  Views arrays;

  /// The different strides of the arrays, in bytes, and which of them each array has.
  struct Strides {
    std::vector<Point> distinct;
    std::vector<int> of_array;
  };
  [[nodiscard]] Strides strides() const;

  /// The array that moves most, whose order a kernel should follow. Null if none changes along all axes.
  [[nodiscard]] const View* leading_array() const;

  /// The registers that hold what it reads from its arrays at one point.
  [[nodiscard]] int loaded_registers() const;

  /// How many points a thread should take at once, to fill about so many registers with loads in flight.
  [[nodiscard]] int points_at_once(int registers) const;
};

/// What a formula's kernels get anew in each call.
struct CallValues {
  std::span<const double> numbers{};
  std::uint64_t* totals = nullptr;
};

/// The arguments of a Program for some of its points, laid out as ProgramArguments is. Up to about 200 arrays and
/// numbers fit the 4,096 bytes that CUDA 12.0 allows a kernel's arguments.
class ProgramLaunch {
 public:
  ProgramLaunch(const PlacedProgram& placed, const Box& points);

  [[nodiscard]] Index bytes() const { return static_cast<Index>(std::span(words_).size_bytes()); }

  /// Fills in those of a run, and returns them.
  void* arguments(Addresses areas, const CallValues& call);

 private:
  struct Origin {
    int area;
    Index bytes;
  };

  std::shared_ptr<const Program> program_;
  std::vector<Origin> origins_;
  std::size_t first_number_ = 0;
  std::vector<std::uint64_t> words_;
};

}  // namespace dtfft::detail
