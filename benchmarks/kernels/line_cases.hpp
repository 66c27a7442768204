#pragma once

#include <random>
#include <string>

#include "fused_cases.hpp"
#include "geometry/stage.hpp"
#include "kernels/optimizer/line_optimizer.hpp"
#include "support/names.hpp"

namespace dtfft::detail {

constexpr std::string_view line_sweep_heading = "dtfft line sweep 1 on ";
constexpr std::string_view held_out_heading = "held out";

/// The lines of a dense array, from a text such as "c2r x 512x512x64 double". The first word is dft, r2c, c2r, a
/// real-to-real kind on real data, or one of swept_formulas(); the sizes are those of physical space.
inline LineList line_case(const std::string& text) {
  const auto words = split(text, " ");
  const Dims dims = parse_dims(words.at(2));
  const auto precision = parse_name<Precision>(words.at(3), "a precision");
  const bool halves = words[0] == "r2c" || words[0] == "c2r";
  AxisFft fft{.axis = static_cast<int>(axis_names.find(words.at(1))), .halves = halves};
  if (const auto formula = swept_formulas().find(words[0]); formula != swept_formulas().end()) {
    return LineList::of(fused_stage(formula->second, fft.axis, dims, precision)).value();
  }
  fft.transform = halves ? Transform::dft : parse_name<Transform>(words[0], "a kind");
  fft.length = dims.at(fft.axis);
  fft.low = fft.slots = fft.full();

  const auto dense = [&](const Box& box, bool complex, int area) {
    return Operand{box, {precision, complex}, {dense_view(box, natural_order, area)}};
  };
  const Box points{{}, {dims.at(0), dims.at(1), dims.at(2), 1}};
  const Operand physical = dense(points, fft.is_fourier() && !halves, 0);
  const Operand spectral = dense(points.with(fft.axis, 0, fft.full()), fft.is_fourier(), 1);
  Stage stage{text, physical, spectral, {fft}};
  if (words[0] == "c2r") {
    stage = {text, spectral, physical, {fft.reversed()}};
  }
  return LineList::of(stage).value();
}

/// The model's favourites, its choice first, and a random sample of the candidates that follow them.
inline std::vector<LineChoice> swept_choices(const LineList& list, const GpuProfile& gpu) {
  const bool has_many = list.method == LineMethod::turn && list.tiles_in_block() > 1;
  const std::size_t favourites = has_many ? 16 : 8;
  const std::size_t sampled = has_many ? 16 : 8;
  const std::size_t eligible = has_many ? 128 : 48;
  std::vector<RankedLineKernel> ranked = rank_line_kernels(list, gpu);
  ranked.resize(std::min(ranked.size(), eligible));
  if (ranked.size() > favourites + sampled) {
    std::shuffle(ranked.begin() + favourites, ranked.end(), std::minstd_rand(list.length));
    ranked.resize(favourites + sampled);
  }
  std::vector<LineChoice> choices(ranked.size());
  std::ranges::transform(ranked, choices.begin(), &RankedLineKernel::choice);
  return choices;
}

}  // namespace dtfft::detail
