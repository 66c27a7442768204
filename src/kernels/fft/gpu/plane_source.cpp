#include "kernels/fft/gpu/plane_source.hpp"

#include <fmt/format.h>

namespace dtfft::detail {

std::optional<PlaneList> PlaneList::of(const Stage& stage) {
  const auto first = LineList::of({stage.name, stage.input, stage.output, {stage.ffts()[0]}});
  const auto second = LineList::of({stage.name, stage.output, stage.output, {stage.ffts()[1]}, stage.scale});
  if (!first || !second || first->groups.size() != 1 || second->groups.size() != 1) {
    return std::nullopt;
  }
  const bool by_planes = first->line_axes[0] == second->axis && second->line_axes[0] == first->axis &&
                         first->line_axes[1] == second->line_axes[1];
  return by_planes ? std::optional(PlaneList{{*first, *second}}) : std::nullopt;
}

std::string to_text(const PlaneChoice& choice) { return to_text(choice[0]) + "+" + to_text(choice[1]); }

int shared_bytes(const PlaneList& list, const PlaneChoice& choice) {
  return std::max(TileLayout(list.axes[0], choice[0]).shared_bytes, TileLayout(list.axes[1], choice[1]).shared_bytes);
}

std::string plane_specs(const PlaneList& list, const PlaneChoice& choice) {
  return fmt::format("namespace first {{\n{}}}\nnamespace second {{\n{}}}\n",
                     line_spec(list.axes[0], choice[0], Streaming::input),
                     line_spec(list.axes[1], choice[1], Streaming::output));
}

std::string plane_source(const PlaneList& list, const PlaneChoice& choice) {
  return fmt::format(R"(#include "kernels/fft/gpu/plane.cuh"
using namespace dtfft::detail;
{}extern "C" __global__ void __launch_bounds__({}, {}) planes(const __grid_constant__ first::Spec::Arguments one,
    const __grid_constant__ second::Spec::Arguments other, const __grid_constant__ PlaneOrder order) {{
  extern __shared__ Complex<first::Spec::Real> shared[];
  __shared__ unsigned ticket;
  run_planes<first::Spec, second::Spec>(one, other, order, shared, ticket);
}}
)",
                     plane_specs(list, choice), choice[0].block_threads(), choice[0].resident);
}

PlaneOrder plane_order(const PlaneList& list, const PlaneChoice& choice, const GpuProfile& gpu) {
  const auto first_tiles = static_cast<unsigned>(list.lines_in_plane(0) / choice[0].lines);
  const auto second_tiles = static_cast<unsigned>(list.lines_in_plane(1) / choice[1].lines);
  // By then, the blocks that ran beside a plane's last first tile have mostly ended. A longer lag overflows L2.
  const unsigned running = gpu.multiprocessors * choice[0].resident;
  return {.counts = nullptr,
          .planes = static_cast<unsigned>(list.planes()),
          .first_tiles = first_tiles,
          .second_tiles = second_tiles,
          .lag = second_tiles + running * 5 / 4 * second_tiles / (first_tiles + second_tiles)};
}

Index tickets(const PlaneOrder& order) {
  return (order.planes + ceil_div(order.lag, order.second_tiles)) * (order.first_tiles + order.second_tiles);
}

}  // namespace dtfft::detail
