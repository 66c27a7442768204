#include "kernels/fft/gpu/core_steps.hpp"

#include <algorithm>
#include <functional>
#include <numeric>

#include "geometry/box.hpp"

namespace dtfft::detail {
namespace {

/// A stored choice may have any radices, whose product no integer holds.
double product_of(const std::vector<int>& radices) {
  return std::accumulate(radices.begin(), radices.end(), 1.0, std::multiplies());
}

std::vector<CoreStep> mirrored_steps(int height, int width) {
  const int rows = height / 2 + 1;
  const int columns = width / 2 + 1;
  const bool holds_whole_row = width % 2 == 1 && !is_prime(width);
  return {{.radix = height, .butterflies = columns, .points = rows, .stride = 1, .values = rows},
          {.radix = width,
           .butterflies = rows,
           .points = columns,
           .stride = rows,
           .values = holds_whole_row ? width : columns}};
}

CoreStep complex_step(int radix, int points, int stride, int cluster) {
  const int threads = threads_per_butterfly(radix);
  return {.radix = radix,
          .butterflies = static_cast<int>(ceil_div(points / radix, cluster)),
          .points = radix,
          .stride = std::max(1, stride / cluster),
          .threads_per_butterfly = threads,
          .values = static_cast<int>(ceil_div(radix, threads))};
}

}  // namespace

CoreMethod core_method(LineKind kind, int length, const std::vector<int>& radices) {
  const double points = product_of(radices);
  if (points == core_length(kind, length)) {
    return CoreMethod::direct;
  }
  const bool is_type_one = kind == LineKind::dct1 || kind == LineKind::dst1;
  return is_type_one && points == extended_length(kind, length) && radices.size() == 2 ? CoreMethod::mirrored
                                                                                       : CoreMethod::convolution;
}

CoreSteps::CoreSteps(LineKind kind, int length, const std::vector<int>& radices, int cluster)
    : method(core_method(kind, length, radices)), slots(static_cast<int>(product_of(radices)) / cluster) {
  if (method == CoreMethod::mirrored) {
    steps = mirrored_steps(radices[0], radices[1]);
    slots = steps[0].butterflies * steps[0].points;
    return;
  }
  const auto points = static_cast<int>(product_of(radices));
  int done = 1;
  for (const int radix : radices) {
    steps.push_back(complex_step(radix, points, done, cluster));
    done *= radix;
  }
  if (method == CoreMethod::convolution) {
    steps.back().stride = 1;
    done = radices.back();
    for (auto radix = radices.rbegin() + 1; radix != radices.rend(); ++radix) {
      steps.push_back(complex_step(*radix, points, done, cluster));
      done *= *radix;
    }
  }
}

bool can_transform(LineKind kind, int length, const std::vector<int>& radices) {
  const auto is_whole = [](int radix) { return radix <= largest_radix && threads_per_butterfly(radix) == 1; };
  const auto is_any = [](int radix) {
    return radix <= largest_radix || (is_prime(radix) && radix <= largest_prime_radix);
  };
  const int least = shortest_convolution(core_length(kind, length));
  switch (core_method(kind, length, radices)) {
    case CoreMethod::direct:
      return std::ranges::all_of(radices, is_any) && is_whole(radices.back());
    case CoreMethod::mirrored:
      return radices[0] % 2 == 0 && is_whole(radices[0] / 2) &&
             (radices[1] % 2 == 0 ? is_whole(radices[1] / 2) : is_any(radices[1]));
    default:
      return radices.size() > 1 && std::ranges::all_of(radices, is_whole) && product_of(radices) >= least &&
             product_of(radices) <= 2.0 * least;
  }
}

bool has_factors_up_to(int largest, Index length) {
  for (int factor = 2; factor <= largest; ++factor) {
    while (length % factor == 0) {
      length /= factor;
    }
  }
  return length == 1;
}

}  // namespace dtfft::detail
