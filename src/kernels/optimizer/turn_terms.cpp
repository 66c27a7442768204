#include "kernels/optimizer/turn_terms.hpp"

#include <cmath>
#include <numeric>

#include "kernels/optimizer/butterfly_cost.hpp"

namespace dtfft::detail {
namespace {

constexpr double twiddle_product_instructions = 4;

/// What a block does in all steps. Each count is for one value of the fields that it loads and stores.
class TurnWork {
 public:
  TurnWork(const LineList& list, const LineChoice& choice, int warp)
      : list_(list), choice_(choice), layout_(list, choice), warp_(warp) {
    const LineProgram& program = list.program.value();
    const int last = static_cast<int>(choice.radices.size()) - 1;
    for (int step = 0; step < last; ++step) {
      add_step(step, program.inputs(), program.inputs(), step == 0 ? 1 : 2);
      add_step(step, program.outputs(), program.outputs(), step == 0 && is_complex(list.kind) ? 1 : 2);
    }
    add_step(last, 1, program.inputs() + program.outputs(), 1);
  }

  double instructions = 0;  ///< With those of the idle lanes of busy warps.
  double duration = 0;      ///< The same with the lanes of all warps, as if the idle ones waited in step.
  double bank_passes = 0;
  int values_of_a_thread = 0;  ///< In all steps but the turn. This count alone is not for one value.

 private:
  /// The teams share `shared_fields`, and the step has butterflies for `fields`.
  void add_step(int step, int shared_fields, int fields, int accesses) {
    const int radix = choice_.radices[step];
    const int items = list_.core() / radix;
    const TurnShare share(choice_.threads, items, shared_fields);
    const LineProgram& program = list_.program.value();
    const double weight = static_cast<double>(fields) / (program.inputs() + program.outputs());
    const bool rotates = stride_of(step) > 1;
    const double loaded = (radix - 1.0) / radix * twiddle_product_instructions;
    const double per_value = butterfly_instructions(radix, rotates ? loaded * (1 + 0.5 / share.field_rounds) : 0);

    const double useful = static_cast<double>(items) * shared_fields * choice_.lines;
    const int turns = share.rounds * share.field_rounds;
    values_of_a_thread += step + 1 < std::ssize(choice_.radices) ? turns * radix : 0;
    const int seats = std::min(choice_.threads, share.teams * items);
    const Index busy = layout_.input_follows_points && choice_.lines > 1 && choice_.threads < seats + warp_
                           ? choice_.block_threads()
                           : Index{seats} * choice_.lines;
    instructions += weight * per_value * static_cast<double>(round_up(busy, warp_) * turns) / useful;
    duration += weight * per_value * static_cast<double>(round_up(choice_.block_threads(), warp_) * turns) / useful;
    bank_passes += weight * (accesses * conflicts(step, items, share.teams) + (rotates ? 0.4 / share.field_rounds : 0));
  }

  [[nodiscard]] int stride_of(int step) const {
    return std::accumulate(choice_.radices.begin() + step + 1, choice_.radices.end(), 1, std::multiplies());
  }

  /// The first point of a butterfly, as turn_tile.cuh finds it, but without the gaps.
  [[nodiscard]] int first_point(int step, int item) const {
    if (step == 0) {
      return item;
    }
    const int runs = choice_.radices[0];
    int point = item % runs * stride_of(0);
    item /= runs;
    if (step + 1 < std::ssize(choice_.radices)) {
      return point + item / stride_of(step) * stride_of(step - 1) + item % stride_of(step);
    }
    for (int digit = 1; digit < step; item /= choice_.radices[digit++]) {
      point += item % choice_.radices[digit] * stride_of(digit);
    }
    return point;
  }

  /// The passes over the banks that the first threads take, over the least.
  [[nodiscard]] double conflicts(int step, int items, int teams) const {
    constexpr int sampled_threads = 96;
    const int banks = bank_row_bytes / list_.value_bytes();
    int passes = 0;
    int lanes = 0;
    for (int first = 0; first < std::min(sampled_threads, choice_.block_threads()); first += banks) {
      std::array<int, 16> uses{};
      for (int thread = first; thread < std::min(first + banks, choice_.block_threads()); ++thread) {
        const int line = layout_.input_follows_points ? thread / choice_.threads : thread % choice_.lines;
        const int seat = layout_.input_follows_points ? thread % choice_.threads : thread / choice_.lines;
        if (seat < teams * items) {
          ++uses[(seat / items * layout_.field_pitch + layout_.slot(line, first_point(step, seat % items))) % banks];
          ++lanes;
        }
      }
      passes += std::ranges::max(uses);
    }
    return static_cast<double>(passes * banks) / lanes;
  }

  const LineList& list_;
  const LineChoice& choice_;
  TileLayout layout_;
  int warp_;
};

/// How many units of memory the runs that a warp stores touch, over those that they fill.
double touched_units(const LineList& list, const LineChoice& choice, Index unit_bytes) {
  const View& view = list.groups.front().segments[list.input.segments];
  const bool follows_points = list.output.points_are_nearest;
  const int run_of_points = is_complex(list.kind) ? list.core() / choice.radices.front() : list.core();
  const Index run = Index{follows_points ? run_of_points : choice.lines} * list.output.element.bytes();
  const Index pitch =
      view.location.stride[follows_points ? list.line_axes[0] : list.axis] * list.output.element.bytes();
  const Index alignment = std::gcd(std::gcd(run, pitch), unit_bytes);
  return static_cast<double>(run + unit_bytes - alignment) / static_cast<double>(run);
}

}  // namespace

LineTerms turn_terms(const LineList& list, const LineChoice& choice, const GpuProfile& gpu) {
  const TurnWork work(list, choice, gpu.warp);
  const auto warps = static_cast<double>(choice.resident * ceil_div(choice.block_threads(), gpu.warp));
  const double bytes = list.value_bytes();
  return {.warps = work.duration / 30 * 8 / warps * 8 / bytes,
          .idle = work.instructions / 30,
          .banks = work.bank_passes / 4,
          .stalls = work.bank_passes / 4 / choice.resident,
          .sectors = touched_units(list, choice, 32) - 1,
          .requests = touched_units(list, choice, 128) - 1,
          .code = work.values_of_a_thread / 100.0};
}

}  // namespace dtfft::detail
