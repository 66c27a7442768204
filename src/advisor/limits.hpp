#pragma once

#include <dtfft/advise.hpp>

#include "advisor/search.hpp"

namespace dtfft::detail {

/// Lengths, and the given axis that each stands for.
struct Arrangement {
  AxisLengths shape;
  std::array<int, 3> axes{0, 1, 2};
};

/// The sizes that the options allow in place of a given one, memory aside.
class Limits {
 public:
  /// Throws for bad input, and if no size is allowed.
  Limits(const Dims& dims, const AdviceOptions& options);

  [[nodiscard]] const AxisLengths& given() const { return given_; }
  [[nodiscard]] const AxisLengths& nearest() const { return nearest_; }
  [[nodiscard]] Dims dims_of(const AxisLengths& shape) const;
  [[nodiscard]] double change_of(const AxisLengths& shape) const;

  /// The model's `count` best with at most `most_points`, best first. Axes trade places only where that clearly pays.
  [[nodiscard]] std::vector<Arrangement> fastest(const QuickModel& model, std::size_t count, double most_points) const;

 private:
  void make_square(const AdviceOptions& options);

  std::size_t axes_;
  bool reorder_;
  AxisLengths given_{1, 1, 1};
  AxisLengths nearest_{1, 1, 1};
  SearchSpace space_;
};

/// A smaller gain than this factor is not worth a change of size or order.
inline constexpr double clear_gain = 1.03;

}  // namespace dtfft::detail
